// Requests to the functions in jobs.py.
import { getMessage } from "./settings.js";

/** POST `request` to `job` and return the parsed JSON. On failure, the result has `errors`. */
export async function postJob(job, request, signal) {
  try {
    const body = JSON.stringify(request);
    const httpResponse = await fetch(job, { method: "POST", body, signal });
    return await httpResponse.json();
  } catch {
    return { errors: [{ message: getMessage("offline") }] };
  }
}

/** Return `response`, or throw its `errors` as one Error. */
export function requireSuccess(response) {
  if (!response.errors) return response;
  const lines = response.errors.flatMap(({ message, hint }) => [message, hint]);
  throw new Error(lines.filter(Boolean).join("\n"));
}
