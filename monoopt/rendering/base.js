const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en-US");

// Children are nodes or plain strings, so no text of the user's is ever parsed as markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

