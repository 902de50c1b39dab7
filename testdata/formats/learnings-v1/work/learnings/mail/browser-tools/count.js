() => document.querySelectorAll('tr').length;
