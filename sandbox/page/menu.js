// Runs in our isolated world. A screencast doesn't show the popup of an open <select>, so the live view shows its
// options instead.
/* exported menu */

/**
 * Describes the open select, if there is one, or closes it with a choice.
 * @param {number | null} choice an option's index; any other number only closes the popup
 */
function menu(choice) {
  let select = document.activeElement;
  while (select?.shadowRoot?.activeElement) select = select.shadowRoot.activeElement;
  if (!(select instanceof HTMLSelectElement) || !select.matches(':open')) return null;
  const usable = [...select.options].filter((option) => !option.matches(':disabled') && getComputedStyle(option).display !== 'none');
  if (choice === null) {
    return usable.slice(0, 2000).map((option) => {
      const { index, label, selected } = option;
      return { index, label, selected, group: option.closest('optgroup')?.label };
    });
  }

  select.blur();
  select.focus();
  const chosen = usable.find(({ index }) => index === choice);
  if (chosen && !chosen.selected) {
    chosen.selected = true;
    select.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
    select.dispatchEvent(new Event('change', { bubbles: true }));
  }
  return null;
}
