import { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { average, type Item, total } from './prices';
import './style.css';

function Pantry() {
  const [items, setItems] = useState<Item[]>();
  const [failed, setFailed] = useState(false);
  const [mean, setMean] = useState<number>();
  useEffect(() => {
    fetch('/api/items.json').then(async (response) => {
      if (response.ok) return setItems(await response.json());
      console.error('loading failed', { response: { status: response.status } });
      setFailed(true);
    });
  }, []);
  if (failed) return <p role="alert">The items could not be loaded.</p>;
  if (!items) return <p>Loading…</p>;
  return (
    <>
      {items.length === 0 && <p>The pantry is empty.</p>}
      <ul>{items.map((item) => <li key={item.name}>{item.name} <b>${item.price}</b></li>)}</ul>
      <p id="total">Total: ${total(items)}</p>
      <button onClick={() => setMean(average(items))}>Average</button> <output>{mean}</output>
    </>
  );
}

createRoot(document.getElementById('root')!).render(<main><h1>Pantry</h1><Pantry /></main>);
