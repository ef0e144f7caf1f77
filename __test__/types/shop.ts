import { open, t, type Query, type Row, type Schema } from 'spillway';

export const Order = {
  id: t.int(),
  customer: t.int32(),
  city: t.string(),
  amount: t.float(),
  note: t.string().nullable(),
};

export const Customer = { cid: t.int32(), name: t.string(), country: t.string() };

export const Everything = {
  flag: t.boolean(),
  small: t.int32(),
  whole: t.int(),
  big: t.bigint(),
  single: t.float32(),
  real: t.float(),
  price: t.decimal(10, 2),
  text: t.string(),
  blob: t.bytes(),
  day: t.date(),
  at: t.timestamp(),
  exact: t.timestamp('ns'),
  maybe: t.int().nullable(),
};

export const db = await open({ memory: '64MiB' });
export const orders = db.csv('orders.csv', { schema: Order });
export const customers = db.csv('customers.csv', { schema: Customer });
export const everything = db.from([], Everything);

export declare function rowOf<S extends Schema>(query: Query<S>): Row<S>;
