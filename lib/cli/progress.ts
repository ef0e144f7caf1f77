import type { Progress, RunOptions } from '../index.js';

const MIB = 2 ** 20;

export function mebibytes(bytes: number): string {
  return `${figure(Math.round(bytes / MIB))} MiB`;
}

export function figure(value: number): string {
  return value.toLocaleString('en-US');
}

export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * Runs `work` under a progress bar on standard error, if that is a terminal, unless `quiet`. It must
 * `endBar` before it prints.
 */
export async function withProgress<T>(
  label: string,
  signal: AbortSignal,
  work: (options: RunOptions, endBar: () => void) => Promise<T>,
  quiet = false,
): Promise<T> {
  if (quiet || !process.stderr.isTTY) return work({ signal }, () => {});

  const { SingleBar, Presets } = await import('cli-progress');
  const bar = new SingleBar(
    { format: `${label} {bar} {status}`, barsize: 20, clearOnComplete: true, linewrap: true },
    Presets.shades_classic,
  );
  bar.start(1, 0, { status: '' });
  try {
    const onProgress = (progress: Progress) =>
      bar.update(fraction(progress), { status: status(progress) });
    return await work({ signal, onProgress }, () => bar.stop());
  } finally {
    bar.stop();
  }
}

function fraction({ bytesRead, totalBytes }: Progress): number {
  return totalBytes > 0 ? bytesRead / totalBytes : 0;
}

function status({ bytesRead, spilledBytes, rowsWritten }: Progress): string {
  const parts = [
    bytesRead > 0 && `${mebibytes(bytesRead)} read`,
    spilledBytes > 0 && `${mebibytes(spilledBytes)} spilled`,
    rowsWritten > 0 && `${figure(rowsWritten)} rows out`,
  ];
  return parts.filter(Boolean).join(', ');
}
