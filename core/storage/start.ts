import { AbsenceTracker } from './replication/absence-tracker.ts';
import { CatalogSync } from './catalog/catalog-sync.ts';
import { createCatalog } from './catalog/catalog.ts';
import { startForgetting } from './catalog/forgetter.ts';
import { Context, type Ports } from './context.ts';
import { Copies } from './chunks/copies.ts';
import { ChunkWriters } from './chunks/chunk-writer.ts';
import { UnconfirmedUploads } from './chunks/unconfirmed-uploads.ts';
import { Drain } from './replication/drain.ts';
import { ReplicaTransfer } from './replication/replica-transfer.ts';
import { Locations } from './chunks/locations.ts';
import { PendingUploads } from './chunks/pending-uploads.ts';
import { ChunkReader } from './chunks/chunk-reader.ts';
import { Repair } from './replication/repair.ts';
import { CatalogReplica } from './catalog/catalog-replica.ts';
import type { Catalog, Storage } from './types.ts';
import { startScrubbing, startSweeping } from './chunks/upkeep.ts';

/** All of storage that decides anything. It touches the world only through `ports`, so it can be simulated. */
export function startStorage(ports: Ports): { catalog: Catalog; storage: Storage } & Disposable {
  const context = new Context(ports);
  const replica = new CatalogReplica(context);
  const { index } = replica;
  const sync = new CatalogSync(context, replica);
  const catalog = createCatalog(context, replica, sync);
  const copies = new Copies(context, index);
  const locations = new Locations(context, index, copies);
  const pendingUploads = new PendingUploads(context, index, catalog);
  const unconfirmedUploads = new UnconfirmedUploads(context, copies, index);
  const writers = new ChunkWriters({ context, index, copies, locations, pendingUploads, unconfirmedUploads });
  const reader = new ChunkReader(context, replica, copies, locations);
  const transfer = new ReplicaTransfer(context, index, copies);
  const holdsHere = (id: string): boolean => copies.get(id) !== undefined;
  ports.wire.serve(copies);
  new Repair({ context, replica, locations, transfer, holdsHere, absences: new AbsenceTracker(context) });
  new Drain({ context, replica, sync, copies, locations, transfer });
  startSweeping(context, replica, catalog, copies, unconfirmedUploads);
  startForgetting(context, replica, catalog);
  startScrubbing(context, replica, copies);

  const storage: Storage = {
    openWriter: (owner, options) => writers.open(owner, options),
    openChunk: reader.open,
    openInOrder: (chunks) => reader.openInOrder(chunks),
    readBlob: (id, signal) => reader.readBlob(id, signal),
    holdsHere,
    reportCorrupt: (id) => reader.reportCorrupt(id),
    locate: (ids, signal) => locations.locate(ids, signal),
    holders: (id) => locations.holders(id),
    onHoldersChange: (listener) => locations.onChange(() => listener()),
    usage: () => copies.usage(),
  };
  return { catalog, storage, [Symbol.dispose]: () => context[Symbol.dispose]() };
}
