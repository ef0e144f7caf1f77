import { stat } from 'node:fs/promises';
import type { Command } from 'commander';
import { addResourceFlags, databaseCommand, quietOption } from '../flags.js';
import { figure, withProgress } from '../progress.js';
import { inDatabase, type Resources } from '../session.js';

interface MaintenanceFlags extends Resources {
  quiet?: boolean;
}

export function addVerify(program: Command): void {
  maintenanceCommand(program, 'verify').description('check every page and index').action(verify);
}

export function addBackup(program: Command): void {
  maintenanceCommand(program, 'backup')
    .description('copy a database to a new file')
    .argument('<copy>', 'the file to write')
    .action(backup);
}

export function addCompact(program: Command): void {
  maintenanceCommand(program, 'compact')
    .description("give a database's free space back")
    .action(compact);
}

function maintenanceCommand(program: Command, name: string): Command {
  return addResourceFlags(databaseCommand(program, name).addOption(quietOption()));
}

function verify(path: string, flags: MaintenanceFlags): Promise<void> {
  return inDatabase({ path, readOnly: true }, flags, async ({ db, signal }) => {
    await withProgress('Verifying', signal, (options) => db.verify(options), flags.quiet);
    if (!flags.quiet) console.log(`${path} is sound`);
  });
}

function backup(path: string, copy: string, flags: MaintenanceFlags): Promise<void> {
  return inDatabase({ path, readOnly: true }, flags, async ({ db, signal }) => {
    await withProgress('Copying', signal, (options) => db.backup(copy, options), flags.quiet);
    if (!flags.quiet) console.log(`Copied ${path} to ${copy} (${await sizeOf(copy)})`);
  });
}

async function compact(path: string, flags: MaintenanceFlags): Promise<void> {
  let before = '';
  await inDatabase({ path, create: false }, flags, async ({ db, signal }) => {
    before = await sizeOf(path);
    await db.compact({ signal });
  });
  if (!flags.quiet) console.log(`Compacted ${path} from ${before} to ${await sizeOf(path)}`);
}

async function sizeOf(path: string): Promise<string> {
  return `${figure((await stat(path)).size)} bytes`;
}
