import { useEffect } from 'react';
import { create } from 'zustand';
import type { PickedFile } from '../api/upload.ts';

interface DropTarget {
  title: string;
  take(this: void, files: PickedFile[]): unknown;
}

export const useDropTarget = create<{ target?: DropTarget }>(() => ({}));

/** While the page is shown, dropped files go to it, and start no job. */
export function useDrops(target: DropTarget): void {
  useEffect(() => {
    useDropTarget.setState({ target });
    return () => useDropTarget.setState({ target: undefined });
  });
}
