const products = [
  { name: 'Cabbage kimchi', size: '500 g', price: 7.5, tint: '#d1492e' },
  { name: 'Radish kimchi', size: '400 g', price: 6.8, tint: '#e8833a' },
  { name: 'White miso', size: '300 g', price: 5.2, tint: '#d9b565' },
  { name: 'Sauerkraut', size: '650 g', price: 4.9, tint: '#a9b665' },
  { name: 'Dill pickles', size: '700 g', price: 5.6, tint: '#5c8a4d' },
  { name: 'Preserved lemons', size: '350 g', price: 8.1, tint: '#ecc93b' },
];
const basket = [];

function add(product) {
  basket.push(product);
  const names = basket.map(({ name }) => name).join(', ');
  const total = basket.reduce((sum, { price }) => sum + price, 0);
  document.querySelector('#basket').textContent = `Basket: ${names} ($${total.toFixed(2)})`;
}

function card(product) {
  const item = document.querySelector('template').content.firstElementChild.cloneNode(true);
  item.style.setProperty('--tint', product.tint);
  item.querySelector('h2').textContent = product.name;
  item.querySelector('p').textContent = `${product.size}, $${product.price.toFixed(2)}`;
  const button = item.querySelector('button');
  button.ariaLabel = `Add ${product.name}`;
  button.addEventListener('click', () => add(product));
  return item;
}

function search() {
  const query = document.querySelector('#query').value.trim().toLowerCase();
  const found = products.filter(({ name }) => name.toLowerCase().includes(query));
  document.querySelector('#found').textContent = `${found.length} of ${products.length} jars`;
  document.querySelector('ul').replaceChildren(...found.map(card));
}

document.querySelector('form').addEventListener('submit', (event) => {
  event.preventDefault();
  search();
});
search();
