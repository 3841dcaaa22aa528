"""Backends that evaluate terms exactly. They do not depend on derivation steps."""
