// Keeps each site and its undo history in the browser's own database.

const UNEDITED_KEPT = 12;

const outcome = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

let database;

async function transact(work) {
  if (!database) {
    const opening = indexedDB.open("hullplan", 1);
    opening.onupgradeneeded = () => {
      opening.result.createObjectStore("works", { keyPath: "key" });
      opening.result.createObjectStore("files");
    };
    database = outcome(opening);
  }
  const transaction = (await database).transaction(["works", "files"], "readwrite");
  const committed = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  const stores = [transaction.objectStore("works"), transaction.objectStore("files")];
  return (await Promise.all([work(...stores), committed]))[0];
}

const newestFirst = async (works) =>
  (await outcome(works.getAll())).sort((a, b) => b.time - a.time);

/**
 * If another tab has changed the same work, this one becomes a copy, so neither is lost. Resolves
 * to whether it did.
 */
export async function store(work) {
  const blobs = await Promise.all(work.steps.map((step) => step.file));
  return transact(async (works, files) => {
    const stored = await outcome(works.get(work.key));
    const isForked = Boolean(stored) && stored.time !== work.time;
    if (isForked) {
      work.originKey ??= work.key;
      work.key = crypto.randomUUID();
    }
    work.time = Date.now();
    works.put({ ...work, steps: work.steps.map(({ file, ...step }) => step) });
    const known = new Set(await outcome(files.getAllKeys()));
    work.steps.forEach((step, index) => known.has(step.key) || files.put(blobs[index], step.key));
    await sweep(works, files);
    return isForked;
  });
}

/** Edited work goes only when it is discarded. */
async function sweep(works, files) {
  const all = await newestFirst(works);
  const stale = all.filter((work) => work.steps.length === 1).slice(UNEDITED_KEPT);
  for (const work of stale) works.delete(work.key);
  const steps = all.filter((work) => !stale.includes(work)).flatMap((work) => work.steps);
  const used = new Set(steps.map((step) => step.key));
  for (const key of await outcome(files.getAllKeys())) if (!used.has(key)) files.delete(key);
}

export const storedWorks = () => transact(newestFirst);

export async function retrieve(key) {
  const work = await transact(async (works, files) => {
    const found = await outcome(works.get(key));
    for (const step of found?.steps ?? []) step.file = await outcome(files.get(step.key));
    return found;
  });
  // A stored blob dies with its record, which another tab may discard.
  for (const step of work?.steps ?? []) step.file = new Blob([await step.file.arrayBuffer()]);
  return work;
}

export function discard(key) {
  return transact((works, files) => {
    works.delete(key);
    return sweep(works, files);
  });
}
