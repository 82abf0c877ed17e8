import { useEffect, useMemo } from 'react';
import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { PcSummary } from '../../core/api/calls.ts';
import { call } from '../api/client.ts';
import { useLive } from '../api/live.ts';
import { compareNames } from '../i18n/format.ts';
import { assignPlaces, type Places } from './places.ts';

const shown = create<{ places: Places }>()(persist(() => ({ places: {} }), { name: 'places', version: 1 }));

/** An arrangement that the cluster has yet to confirm. */
const useProposed = create<{ places: Places | null }>(() => ({ places: null }));

export const byName = (pcs: PcSummary[]): PcSummary[] =>
  pcs.toSorted((a, b) => compareNames(a.name, b.name) || compareNames(a.id, b.id));

export function usePlaces(pcs: PcSummary[]): Places {
  const proposed = useProposed((state) => state.places);
  const places = useMemo(
    () =>
      assignPlaces(
        byName(pcs).map(({ id, place }) => ({ id, place: proposed?.[id] ?? place })),
        shown.getState().places,
      ),
    [pcs, proposed],
  );
  useEffect(() => void shown.setState({ places }), [places]);
  return places;
}

let saving: Promise<unknown> = Promise.resolve();

/** Saves every tile's place, not only the one that moved, so that all PCs show the same room. */
export async function arrange(places: Places): Promise<void> {
  useProposed.setState({ places });
  const save = async (): Promise<void> => {
    if (useProposed.getState().places !== places) return;
    const { pcs } = await call('cluster', {});
    const moved = pcs.filter(
      ({ id, place }) => places[id] && (places[id].column !== place?.column || places[id].row !== place.row),
    );
    await Promise.all(moved.map(({ id }) => call('placeTile', { pc: id, ...places[id]! })));
    useLive.setState({ cluster: await call('cluster', {}) });
  };
  saving = saving.then(save, save);
  try {
    await saving;
  } finally {
    if (useProposed.getState().places === places) useProposed.setState({ places: null });
  }
}

export function arrangeByName(): Promise<void> {
  return arrange(
    assignPlaces(
      byName(useLive.getState().cluster.pcs).map(({ id }) => ({ id, place: null })),
      {},
    ),
  );
}
