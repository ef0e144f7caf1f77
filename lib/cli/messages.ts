// What the command line says on standard error.

const FLAG_OF_OPTION: Record<string, string> = {
  dateFormat: '--date-format',
  timeZone: '--time-zone',
  maxSpill: '--max-spill',
  tempDir: '--temp-dir',
  nulls: '--null',
};

/** Quoted text is the user's, and is matched only so that it is left alone. */
const OPTION =
  /(?<=the option )"(\w+)"|"(?:[^"\\]|\\.)*"|(?<= )(dateFormat|timeZone|maxSpill)\b|(?<=\b(?:set|see|mark of) )(decimal|delimiter|encoding|nulls|skip)\b/g;

/** Prints one line, in which the library's options go by the names of their flags. */
export function complain(message: string): void {
  const line = message.trim().replaceAll(/\s*\n\s*/g, ' ');
  const inFlagTerms = line.replaceAll(OPTION, (match, ...groups: (string | undefined)[]) => {
    const option = groups.slice(0, 3).find(Boolean);
    return option ? (FLAG_OF_OPTION[option] ?? `--${option}`) : match;
  });
  console.error(`spillway: ${inFlagTerms}`);
}
