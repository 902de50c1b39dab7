// Mounts the list or picker that the URL's hash names. window.state() gives what its library believes.
import 'flatpickr/dist/flatpickr.css';
import 'jquery-ui/dist/themes/base/jquery-ui.css';
import Autocomplete from '@mui/material/Autocomplete';
import TextField from '@mui/material/TextField';
import flatpickr from 'flatpickr';
import $ from 'jquery';
import { createElement as h, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { List } from 'react-window';

const root = document.getElementById('root');
const cities = ['Bergen', 'Berlin', 'Bern', 'Oslo', 'Seoul'];

function MuiForm() {
  const [form, setForm] = useState({ City: null, Stops: ['Oslo'] });
  window.state = () => form;
  const field = (label, multiple) => h(Autocomplete, {
    multiple,
    options: cities,
    value: form[label],
    onChange: (_, value) => setForm({ ...form, [label]: value }),
    renderInput: (params) => h(TextField, { ...params, label, margin: 'normal' }),
  });
  return h('div', { style: { width: 400 } }, field('City', false), field('Stops', true));
}

function MuiTags(props) {
  const [tags, setTags] = useState([]);
  window.state = () => tags;
  return h(Autocomplete, {
    multiple: true,
    options: ['Java', 'JavaScript', 'Go'],
    onChange: (_, value) => setTags(value),
    renderInput: (params) => h(TextField, { ...params, label: 'Languages' }),
    ...props,
  });
}

function VirtualSelect() {
  const [open, setOpen] = useState(false);
  const [depot, setDepot] = useState(null);
  window.state = () => depot;
  const choose = (index) => {
    setDepot(index);
    setOpen(false);
  };
  return h('div', null,
    h('button', { role: 'combobox', 'aria-label': 'Depot', 'aria-expanded': open, onClick: () => setOpen(true) }, depot === null ? 'Choose' : `Depot ${depot}`),
    open && h(List, { rowComponent: DepotRow, rowProps: { choose }, rowCount: 2000, rowHeight: 30, style: { height: 300, width: 200 } }));
}

function DepotRow({ index, style, choose }) {
  return h('div', { style, onClick: () => choose(index) }, `Depot ${index}`);
}

async function jQueryUi(html) {
  // jQuery UI looks for a global jQuery when it loads.
  window.jQuery = $;
  await import('jquery-ui/dist/jquery-ui.js');
  root.innerHTML = html;
  return $(root.lastElementChild);
}

const widgets = {
  mui: () => createRoot(root).render(h(MuiForm)),
  muiTags: () => createRoot(root).render(h(MuiTags)),
  muiFilteredTags: () => createRoot(root).render(h(MuiTags, { filterSelectedOptions: true })),
  reactWindow: () => createRoot(root).render(h(VirtualSelect)),
  flatpickr() {
    root.innerHTML = '<input aria-label="Day">';
    const picker = flatpickr(root.firstChild, { defaultDate: '2027-01-15' });
    window.state = () => picker.selectedDates.map((date) => picker.formatDate(date, 'Y-m-d'));
  },
  async autocomplete() {
    const field = await jQueryUi('<input aria-label="City">');
    field.autocomplete({ source: cities });
    window.state = () => field.autocomplete('instance').selectedItem?.value;
  },
  async selectmenu() {
    const select = await jQueryUi(`<select id="city">${cities.map((city) => `<option>${city}`).join('')}</select>`);
    const changes = [];
    select.selectmenu({ change: (_, { item }) => changes.push(item.value) });
    window.state = () => changes;
  },
  async datepicker() {
    const field = await jQueryUi('<input aria-label="Day" value="01/15/2027">');
    field.datepicker();
    window.state = () => $.datepicker.formatDate('yy-mm-dd', field.datepicker('getDate'));
  },
  async sortable() {
    const list = await jQueryUi(`<ul>${cities.map((city) => `<li id="${city}" style="height:40px">${city}`).join('')}</ul>`);
    list.sortable({ tolerance: 'pointer' });
    window.state = () => list.sortable('toArray');
  },
};
widgets[location.hash.slice(1)]();
