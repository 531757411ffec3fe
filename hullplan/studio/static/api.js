// Requests to the studio's server.

import { CURRENT_PORT } from "./ports.js";

const GONE = 410;

/** The server's complaint, in the command's words. */
export class Refusal extends Error {
  constructor({ error, field, losses }, status) {
    super(error);
    Object.assign(this, { field, losses, status });
  }
}

export async function request(path, body, method = body ? "POST" : "GET") {
  const content = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(`/api/${path}`, { method, body: content }).catch(() => {
    const error =
      "The studio has stopped, or is now on another port. Your work is kept under this port: " +
      `run hullplan studio --port ${CURRENT_PORT} to continue, or Save it and open the file there.`;
    throw new Refusal({ error });
  });
  if (!response.ok) throw new Refusal(await response.json(), response.status);
  return response;
}

export const json = async (...args) => (await request(...args)).json();

/** A request about one step's site, which is sent again if the server has forgotten it. */
export async function about(step, path, body) {
  const ask = () => request(`sites/${step.site.id}/${path}`, body);
  return ask().catch(async (error) => {
    if (error.status !== GONE) throw error;
    // The id changes if the file is migrated; `fileId` still says whether that file was saved.
    step.site.fileId ??= step.site.id;
    Object.assign(step.site, await json("sites", await step.file));
    return ask();
  });
}

export async function picture(response) {
  const facts = JSON.parse(response.headers.get("x-facts"));
  return { ...facts, url: URL.createObjectURL(await response.blob()) };
}
