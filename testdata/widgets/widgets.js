// Mounts the widget that the URL's hash names. window.state() gives what its library believes.
import '@shoelace-style/shoelace/dist/themes/light.css';
import '@shoelace-style/shoelace/dist/components/button/button.js';
import '@shoelace-style/shoelace/dist/components/checkbox/checkbox.js';
import '@shoelace-style/shoelace/dist/components/dialog/dialog.js';
import '@shoelace-style/shoelace/dist/components/input/input.js';
import '@shoelace-style/shoelace/dist/components/option/option.js';
import '@shoelace-style/shoelace/dist/components/select/select.js';
import '@shoelace-style/shoelace/dist/components/switch/switch.js';
import 'quill/dist/quill.core.css';
import * as Popover from '@radix-ui/react-popover';
import * as Select from '@radix-ui/react-select';
import { useVirtualizer } from '@tanstack/react-virtual';
import { basicSetup, EditorView as CodeMirror } from 'codemirror';
import IMask from 'imask';
import { baseKeymap } from 'prosemirror-commands';
import { keymap } from 'prosemirror-keymap';
import { schema } from 'prosemirror-schema-basic';
import { EditorState } from 'prosemirror-state';
import { EditorView as ProseMirror } from 'prosemirror-view';
import Quill from 'quill';
import { createElement as h, useRef, useState } from 'react';
import { createRoot } from 'react-dom/client';
import Sortable from 'sortablejs';

const root = document.getElementById('root');

function ControlledForm() {
  const [form, setForm] = useState({ name: 'old', code: '', day: '', level: '5', size: 's', wrap: false, fixed: 'fixed' });
  window.state = () => form;
  const bind = (key, change = (value) => value) => ({
    'aria-label': key,
    value: form[key],
    onChange: ({ target }) => setForm({ ...form, [key]: change(target.value) }),
  });
  return h('form', null,
    h('input', bind('name')),
    h('input', bind('code', (value) => value.toUpperCase())),
    h('input', { type: 'date', ...bind('day') }),
    h('input', { type: 'range', ...bind('level') }),
    h('select', bind('size'), h('option', { value: 's' }, 'Small'), h('option', { value: 'l' }, 'Large')),
    h('input', { type: 'checkbox', 'aria-label': 'wrap', checked: form.wrap, onChange: () => setForm({ ...form, wrap: !form.wrap }) }),
    h('input', bind('fixed', () => 'fixed')));
}

function RadixForm() {
  const [fruit, setFruit] = useState('');
  const [width, setWidth] = useState('');
  window.state = () => ({ fruit, width });
  const panel = { style: { background: 'white', border: '1px solid' } };
  return h('div', { style: { margin: 100 } },
    h(Popover.Root, null,
      h(Popover.Trigger, null, 'Settings'),
      h(Popover.Portal, null, h(Popover.Content, panel,
        h('input', { 'aria-label': 'Width', value: width, onChange: ({ target }) => setWidth(target.value) }),
        h(Popover.Close, null, 'Done')))),
    h(Select.Root, { value: fruit, onValueChange: setFruit },
      h(Select.Trigger, { 'aria-label': 'Fruit' }, h(Select.Value, { placeholder: 'Pick one' })),
      h(Select.Portal, null, h(Select.Content, panel, h(Select.Viewport, null,
        ['Apple', 'Pear', 'Plum'].map((name) => h(Select.Item, { key: name, value: name.toLowerCase() }, h(Select.ItemText, null, name))))))));
}

function VirtualList() {
  const box = useRef(null);
  const [picked, setPicked] = useState(null);
  window.state = () => picked;
  const list = useVirtualizer({ count: 10000, getScrollElement: () => box.current, estimateSize: () => 30 });
  return h('div', { id: 'list', ref: box, style: { height: 300, overflow: 'auto' } },
    h('div', { style: { height: list.getTotalSize(), position: 'relative' } },
      list.getVirtualItems().map(({ index, start }) => h('button', {
        key: index,
        onClick: () => setPicked(index),
        style: { position: 'absolute', top: 0, height: 30, transform: `translateY(${start}px)` },
      }, `Row ${index}`))));
}

function sortable(options) {
  root.innerHTML = ['Tea', 'Rice', 'Salt', 'Oil'].map((name) => `<div style="height:40px">${name}</div>`).join('');
  const list = new Sortable(root, options);
  window.state = () => [...list.el.children].map((item) => item.textContent);
}

const widgets = {
  react: () => createRoot(root).render(h(ControlledForm)),
  radix: () => createRoot(root).render(h(RadixForm)),
  virtual: () => createRoot(root).render(h(VirtualList)),
  sortable: () => sortable({ animation: 100 }),
  sortableByMouse: () => sortable({ forceFallback: true }),
  quill() {
    const editor = new Quill(root, { placeholder: 'Write' });
    editor.setText('old\nlines');
    window.state = () => editor.getText();
  },
  prosemirror() {
    const doc = schema.node('doc', null, ['old', 'lines'].map((text) => schema.node('paragraph', null, schema.text(text))));
    root.style.whiteSpace = 'pre-wrap';
    const editor = new ProseMirror(root, { state: EditorState.create({ doc, plugins: [keymap(baseKeymap)] }) });
    window.state = () => editor.state.doc.textBetween(0, editor.state.doc.content.size, '\n', '\n');
  },
  codemirror() {
    const editor = new CodeMirror({ doc: 'old line\n'.repeat(3000), extensions: [basicSetup], parent: root });
    window.state = () => editor.state.doc.toString();
  },
  mask() {
    root.innerHTML = '<input aria-label="Phone"><input aria-label="Price">';
    const phone = IMask(root.children[0], { mask: '+{1} (000) 000-0000', lazy: false });
    const price = IMask(root.children[1], { mask: Number, thousandsSeparator: ',', radix: '.', padFractionalZeros: true });
    window.state = () => [phone.unmaskedValue, price.typedValue];
  },
  shoelace() {
    root.innerHTML = `<sl-input label="Name" value="old"></sl-input><sl-checkbox>Gift wrap</sl-checkbox><sl-switch>Dark</sl-switch>
      <sl-select label="Size"><sl-option value="s">Small</sl-option><sl-option value="l">Large</sl-option></sl-select>
      <sl-button disabled>Locked</sl-button><sl-button id="order">Order</sl-button>
      <sl-dialog label="Sure?"><sl-button slot="footer" id="yes">Yes</sl-button></sl-dialog>`;
    const part = (name) => root.querySelector(name);
    let ordered = false;
    part('#order').onclick = () => part('sl-dialog').show();
    part('#yes').onclick = () => (ordered = true);
    window.state = () => [part('sl-input').value, part('sl-checkbox').checked, part('sl-switch').checked, part('sl-select').value, ordered];
  },
};
widgets[location.hash.slice(1)]();
