// Tells text that is meant as text from numbers and dates in spellings that are not read as such.
// Ordering or matching those as text would give a wrong answer that looks like a right one.

const SIGN = String.raw`[-+\p{Pd}\u2212]`;
const DIGITS = String.raw`(?:\d+(?:[,.'’\s]\d{3}|,\d{2}(?=,))*(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?`;
const CURRENCY = String.raw`(?:\p{L}{0,2}\p{Sc}\s?|\p{L}{2,3}\.?\s)`;
const UNIT = String.raw`\s?[\p{L}\p{Sc}%‰°][\p{L}/23]{0,4}`;
const NUMBER = String.raw`\(?${SIGN}?${CURRENCY}?${SIGN}?${DIGITS}(?:${UNIT})?${SIGN}?\)?`;

const MONTH = String.raw`(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\p{L}*\.?`;
const YEAR = String.raw`(?:\d{4}|\d{2})`;
const DAY = [
  String.raw`\d{4}[-/.]\d\d?[-/.]\d\d?`,
  String.raw`\d\d?[-/.]\d\d?[-/.]${YEAR}`,
  String.raw`\d\d?\.?[-\s]${MONTH}[-\s]${YEAR}`,
  String.raw`${MONTH}\s\d\d?,?\s${YEAR}`,
].join('|');
const DATE = String.raw`(?:${DAY})(?:(?:T|,?\s)\d\d?:\d\d.*)?`;

const VALUE = new RegExp(`^(?:${NUMBER}|${DATE})$`, 'iu');
/** Digits that are not a quantity: a leading zero, a telephone number, or too many for a bigint. */
const CODE = /^(?:0\d+|\+\d{8,}|\d{19,})$/;
const WHOLE = /^\d+$/;

/** No value is longer, so no more of a cell needs to be kept. */
const LONGEST_VALUE = 80;

/** Some cells of a column that was inferred as text. */
export class Sample {
  readonly #cells: string[] = [];

  add(cell: string): void {
    // Normalising turns full-width digits and unusual spaces into the usual ones.
    this.#cells.push(cell.slice(0, LONGEST_VALUE).normalize('NFKC'));
  }

  /** Whether most cells are numbers or dates to a reader. `oddCell` is what made the column text. */
  looksLikeValues(oddCell: string): boolean {
    const cells = this.#cells.map((cell) => cell.trim()).filter((cell) => cell !== '');
    const isValue = (cell: string) => VALUE.test(cell) && !CODE.test(cell);
    const isIdentifiers =
      CODE.test(oddCell.trim()) && cells.filter(isValue).every((cell) => WHOLE.test(cell));
    // One word for a missing value may fill most rows, so different cells are counted too.
    return !isIdentifiers && (most(cells, isValue) || most([...new Set(cells)], isValue));
  }
}

function most(cells: string[], test: (cell: string) => boolean): boolean {
  return 2 * cells.filter(test).length > cells.length;
}
