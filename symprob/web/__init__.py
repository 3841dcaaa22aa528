"""The local web interface.

`server` defines the routes and `guards` rejects requests from other hosts and origins. `pool`
dispatches each request to a worker process that can be terminated, where `jobs` handles it
through the public API. The browser stores the `drafts` and sends one with each request, so the
server is stateless and reads no file on behalf of a request.
"""
