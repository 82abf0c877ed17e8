import { javascript } from '@codemirror/lang-javascript';
import { python } from '@codemirror/lang-python';
import { HighlightStyle, indentUnit, syntaxHighlighting } from '@codemirror/language';
import { Prec, StateEffect, StateField, Transaction, type Extension } from '@codemirror/state';
import { Decoration, EditorView, keymap, type DecorationSet } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { basicSetup } from 'codemirror';
import { useEffect, useEffectEvent, useRef, type ReactNode } from 'react';

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.operatorKeyword], color: 'var(--code-keyword)' },
  { tag: [tags.string, tags.regexp, tags.escape], color: 'var(--good)' },
  { tag: [tags.number, tags.bool, tags.null], color: 'var(--warn)' },
  {
    tag: [
      tags.function(tags.variableName),
      tags.function(tags.propertyName),
      tags.definition(tags.propertyName),
      tags.standard(tags.name),
    ],
    color: 'var(--accent-text)',
  },
  { tag: tags.comment, color: 'var(--muted)', fontStyle: 'italic' },
]);

const markFault = StateEffect.define<DecorationSet>();

const faultMark = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, { effects, docChanged }) {
    const given = effects.find((effect) => effect.is(markFault))?.value as DecorationSet | undefined;
    return given ?? (docChanged ? Decoration.none : marks);
  },
  provide: (field) => EditorView.decorations.from(field),
});

interface Props {
  name: string;
  text: string;
  /** A new object is marked again, even at the same place. A line takes the focus, and a range leaves the user typing. */
  fault: { line: number } | { from: number; to: number } | undefined;
  /** In place of the one that the name's ending gives. */
  language?: Extension;
  onChange(this: void, text: string): void;
  onTry(this: void): void;
}

/** Tab is left to move the focus, so that the keyboard is never trapped here. */
export default function Editor({ name, text, fault, language, onChange, onTry }: Props): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const changed = useEffectEvent(onChange);
  const tried = useEffectEvent(onTry);
  useEffect(() => {
    const editor = new EditorView({
      parent: parent.current!,
      doc: text,
      extensions: [
        basicSetup,
        language ??
          (name.endsWith('.py') ? [python(), indentUnit.of('    ')] : javascript({ typescript: true })),
        syntaxHighlighting(colours),
        faultMark,
        Prec.highest(keymap.of([{ key: 'Mod-Enter', run: () => (tried(), true) }])),
        EditorView.contentAttributes.of({ 'aria-label': name, tabindex: '0' }),
        EditorView.updateListener.of(({ docChanged, state, transactions }) => {
          if (docChanged && !transactions.some((each) => each.annotation(Transaction.remote)))
            changed(state.doc.toString());
        }),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, [name]);
  useEffect(() => {
    const { state } = view.current!;
    if (!state.doc.eq(state.toText(text)))
      view.current!.dispatch({
        changes: { from: 0, to: state.doc.length, insert: text },
        annotations: Transaction.remote.of(true),
      });
  }, [text]);
  useEffect(() => {
    const editor = view.current!;
    if (!fault) return editor.dispatch({ effects: markFault.of(Decoration.none) });
    if ('from' in fault) {
      // A mistake at the very end is marked on the last character.
      const to = Math.min(Math.max(fault.to, fault.from + 1), editor.state.doc.toString().trimEnd().length);
      const marks =
        to > 0 ? Decoration.mark({ class: 'fault-range' }).range(Math.min(fault.from, to - 1), to) : [];
      return editor.dispatch({ effects: markFault.of(Decoration.set(marks)) });
    }
    const { from, to } = editor.state.doc.line(Math.max(1, Math.min(fault.line, editor.state.doc.lines)));
    const mark = Decoration.set(Decoration.line({ class: 'fault-line' }).range(from));
    editor.dispatch({ effects: markFault.of(mark), selection: { anchor: to }, scrollIntoView: true });
    editor.focus();
  }, [name, fault]);
  return <div ref={parent} className="editor" />;
}
