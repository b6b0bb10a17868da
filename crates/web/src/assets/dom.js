// Builds elements from text alone, so that nothing a user wrote is ever read as markup, and updates them in place.

function nodes(children) {
  const present = children.flat(Number.POSITIVE_INFINITY).filter((child) => child || child === 0);
  return present.map((child) => (child instanceof Node ? child : document.createTextNode(child)));
}

function setAttribute(target, name, value) {
  if (name === "style") {
    // The page's policy forbids the attribute, and allows the property.
    target.style.cssText = value;
  } else {
    target.setAttribute(name, value);
  }
}

// An attribute whose value is null or undefined is left out.
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null && value !== undefined) {
      setAttribute(made, name, value);
    }
  }
  for (const child of nodes(children)) {
    made.append(child);
  }
  return made;
}

export function isSelected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(node);
}

// Nodes are matched by their tag and their data-key, and else by their order.
function withKeys(all) {
  const counts = new Map();
  return Array.from(all, (node) => {
    const name = `${node.nodeName} ${node.dataset?.key ?? ""}`;
    counts.set(name, (counts.get(name) ?? 0) + 1);
    return [`${name} ${counts.get(name)}`, node];
  });
}

function update(node, fresh) {
  if (node.isEqualNode(fresh)) {
    return;
  }
  if (node instanceof Text) {
    // Someone may be about to copy it.
    if (!isSelected(node)) {
      node.data = fresh.data;
    }
    return;
  }
  for (const name of node.getAttributeNames().filter((name) => !fresh.hasAttribute(name))) {
    node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    setAttribute(node, name, value);
  }
  patch(node, [...fresh.childNodes]);
}

// Gives the parent these children. Those that it has already stay, and so keep the focus, a selection and their scroll.
export function patch(parent, ...children) {
  const old = new Map(withKeys(parent.childNodes));
  const wanted = withKeys(nodes(children)).map(([key, fresh]) => {
    const node = old.get(key) ?? fresh;
    old.delete(key);
    update(node, fresh);
    return node;
  });
  for (const stale of old.values()) {
    stale.remove();
  }
  let next = parent.firstChild;
  for (const node of wanted) {
    // A node that goes further down is moved alone, since a move takes the focus and a selection away.
    if (node === next?.nextSibling) {
      next = node;
    }
    if (node === next) {
      next = next.nextSibling;
    } else {
      parent.insertBefore(node, next);
    }
  }
}

// Like patch, and hides the parent while it has nothing to show.
export function fill(parent, ...children) {
  patch(parent, children);
  parent.hidden = !parent.hasChildNodes();
}

// A click is lost if its element moves between the press and the release.
export function isPressed() {
  return document.querySelector("main:active") !== null;
}

// Calls the action that a clicked button names. A listener on the button itself would not survive a patch.
export function onActions(parent, actions) {
  parent.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-action]");
    actions[button?.dataset.action]?.(button.dataset.key);
  });
}
