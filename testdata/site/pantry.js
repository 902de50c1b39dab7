const byId = (id) => document.getElementById(id);
const products = fetch('products.json').then((response) => response.json());

products.then((all) => {
  for (const { name, price } of all) {
    const row = byId('stock').insertRow();
    row.insertCell().textContent = name;
    row.insertCell().textContent = price;
  }
});

byId('order').onsubmit = async (event) => {
  event.preventDefault();
  const found = (await products).filter(({ name }) => name.includes(byId('query').value));
  byId('results').replaceChildren(...found.map(({ name }) => Object.assign(document.createElement('li'), { textContent: name })));
  byId('count').textContent = `${found.length} results`;
};

byId('basket').ondragover = (event) => event.preventDefault();
byId('basket').ondrop = (event) => {
  event.preventDefault();
  byId('basket').textContent = 'Basket: one jar';
};
byId('empty').onclick = () => {
  if (confirm('Empty it?')) byId('basket').textContent = 'Basket';
};
