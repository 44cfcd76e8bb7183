// Text only ever enters the page as text nodes, so a robot cannot put markup into it.

export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag)
  made.className = className
  made.append(...children)
  return made
}

export function cell(content: Node | string, className = ''): HTMLTableCellElement {
  const made = element('td', className, content)
  if (className.includes('wide')) made.title = made.textContent
  return made
}

/** Keeps the rows that have not changed, and with them the reader's selection and focus. */
export function showRows(id: string, rows: HTMLTableRowElement[], note = ''): void {
  const list = byId(id)
  if (!list.querySelector('table')) list.replaceChildren(element('table', ''), element('p', 'note'))
  const [table, paragraph] = [...list.children] as [HTMLTableElement, HTMLParagraphElement]
  const present = [...table.children]
  for (const [index, row] of rows.entries()) {
    const old = present[index]
    if (!old) table.append(row)
    else if (old.className !== row.className || !old.firstChild?.isEqualNode(row.firstChild)) old.replaceWith(row)
    else for (const [at, made] of [...row.cells].entries()) keepOrReplace(old.children[at], made)
  }
  for (const old of present.slice(rows.length)) old.remove()
  paragraph.textContent = note
  paragraph.hidden = note === ''
}

function keepOrReplace(old: Element | undefined, made: Element): void {
  if (!old?.isEqualNode(made)) old?.replaceWith(made)
}

export function count(number: number): string {
  return Math.round(number).toLocaleString('en')
}

export function span(seconds: number): string {
  const [size, unit] =
    seconds >= 172_800 ? [86_400, 'd'] : seconds >= 7200 ? [3600, 'h'] : seconds >= 120 ? [60, 'min'] : [1, 's']
  return `${Math.max(Math.floor(seconds / size), 0)} ${unit}`
}

export function age(time: number | null): string {
  return time === null ? 'never' : `${span((Date.now() - time) / 1000)} ago`
}
