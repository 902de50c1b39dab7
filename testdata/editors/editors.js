// Mounts the editor or mask that the URL's hash names. window.model() returns the text in its library's own model.
import { javascript } from '@codemirror/lang-javascript';
import { basicSetup, EditorView as CodeMirror6 } from 'codemirror';
import { exampleSetup } from 'prosemirror-example-setup';
import { schema } from 'prosemirror-schema-basic';
import { EditorState } from 'prosemirror-state';
import { EditorView as ProseMirror } from 'prosemirror-view';

const root = document.getElementById('root');
const START = 'if (old) {\n    keep("a  b");\n\n}';

/** Loads a library's published scripts and styles, in order. */
async function load(...paths) {
  for (const path of paths) {
    const url = `node_modules/${path}`;
    const element = path.endsWith('.css')
      ? Object.assign(document.createElement('link'), { rel: 'stylesheet', href: url })
      : Object.assign(document.createElement('script'), { src: url });
    await new Promise((onload, onerror) => document.head.append(Object.assign(element, { onload, onerror })));
  }
}

async function monaco(options) {
  await load('monaco-editor/min/vs/loader.js');
  window.require.config({ paths: { vs: new URL('node_modules/monaco-editor/min/vs', location).href } });
  await new Promise((resolve) => window.require(['vs/editor/editor.main'], resolve));
  const editor = window.monaco.editor.create(root, { value: START, language: 'java', ariaLabel: 'Source', ...options });
  window.lock = () => editor.updateOptions({ readOnly: true });
  return () => editor.getValue();
}

function input() {
  root.innerHTML = '<input aria-label=Masked> <input aria-label=Next>';
  return root.firstChild;
}

const mounts = {
  monaco: () => monaco({ editContext: true }),
  monacoTextarea: () => monaco({ editContext: false, wordWrap: 'on' }),
  async codemirror5() {
    await load('codemirror5/lib/codemirror.css', 'codemirror5/lib/codemirror.js', 'codemirror5/mode/javascript/javascript.js', 'codemirror5/addon/edit/closebrackets.js');
    const editor = window.CodeMirror(root, { value: START, mode: 'javascript', lineNumbers: true, autoCloseBrackets: true });
    window.lock = () => editor.setOption('readOnly', true);
    return () => editor.getValue();
  },
  async codemirror5Textareas() {
    await load('codemirror5/lib/codemirror.css', 'codemirror5/lib/codemirror.js');
    root.innerHTML = '<label for=config>Config</label><textarea id=config>a</textarea><textarea aria-label=Notes>b</textarea>';
    root.style.height = '';
    const editors = [...root.querySelectorAll('textarea')].map((textarea) => window.CodeMirror.fromTextArea(textarea));
    return () => editors.map((editor) => editor.getValue());
  },
  codemirror6() {
    let locked = false;
    const extensions = [basicSetup, javascript(), CodeMirror6.theme({ '&': { height: '300px' } })];
    const view = new CodeMirror6({ doc: START, extensions, parent: root, dispatch: (change) => (locked && change.docChanged) || view.update([change]) });
    window.lock = () => (locked = true);
    return () => view.state.doc.toString();
  },
  async ace() {
    await load('ace-builds/src-min-noconflict/ace.js', 'ace-builds/src-min-noconflict/mode-javascript.js');
    const editor = window.ace.edit(root, { value: START, mode: 'ace/mode/javascript', useWorker: false });
    window.lock = () => editor.setReadOnly(true);
    return () => editor.getValue();
  },
  prosemirror() {
    root.style.whiteSpace = 'pre-wrap';
    const view = new ProseMirror(root, { state: EditorState.create({ schema, plugins: exampleSetup({ schema, menuBar: false }) }) });
    window.blocks = () => view.state.doc.content.content.map(String);
    return () => view.state.doc.textBetween(0, view.state.doc.content.size, '\n', '\n');
  },
  async xterm() {
    await load('@xterm/xterm/css/xterm.css', '@xterm/xterm/lib/xterm.js');
    const terminal = new window.Terminal({ rows: 10, cols: 60 });
    let sent = '';
    terminal.open(root);
    terminal.onData((data) => {
      sent += data;
      terminal.write(data.replaceAll('\r', '\r\n'));
    });
    return () => sent;
  },
  async imask() {
    await load('imask/dist/imask.min.js');
    const mask = window.IMask(input(), { mask: '(000) 000-0000' });
    return () => mask.unmaskedValue;
  },
  async inputmask() {
    await load('inputmask/dist/inputmask.min.js');
    const mask = window.Inputmask('(999) 999-9999').mask(input());
    return () => mask.unmaskedvalue();
  },
  async inputmaskTill() {
    await load('inputmask/dist/inputmask.min.js');
    const field = input();
    window.Inputmask('currency', { numericInput: true }).mask(field);
    return () => field.value.replaceAll(',', '');
  },
  async cleave() {
    await load('cleave.js/dist/cleave.min.js');
    const mask = new window.Cleave(input(), { numeral: true });
    return () => mask.getRawValue();
  },
  async autonumeric() {
    await load('autonumeric/dist/autoNumeric.min.js');
    const mask = new window.AutoNumeric(input(), { currencySymbol: '$' });
    return () => mask.getNumericString();
  },
};

Promise.resolve(mounts[location.hash.slice(1)]()).then((model) => {
  window.model = model;
  requestAnimationFrame(() => requestAnimationFrame(() => document.body.append('Ready')));
});
