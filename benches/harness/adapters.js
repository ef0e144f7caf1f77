// An adapter is an engine's module in engines/ or in stores/. They are imported by name, so that a
// process pays for no engine but the one that it measures.

/** `polars:in-memory` is the engine `polars`, with the variant `in-memory`. */
export function parseEngine(text) {
  const [name, variant] = text.split(':');
  return { name, variant };
}

export function importAdapter(folder, engine) {
  return import(`../${folder}/${parseEngine(engine).name}.js`);
}

export async function withAdapter(folder, job, use) {
  const { open } = await importAdapter(folder, job.engine);
  const session = await open({ ...job, variant: parseEngine(job.engine).variant });
  try {
    return await use(session);
  } finally {
    await session.close();
  }
}
