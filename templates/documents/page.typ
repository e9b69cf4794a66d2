// The look of every PDF. The description comes as JSON (see pharos/documents/description.py); its strings stay text.
#let input(name) = json(bytes(sys.inputs.at(name)))
#let (doc, stamp, drawings) = ("document", "stamp", "drawings").map(input)

#let (ink, blue, grey, red) = ("#1b2430", "#1f5a96", "#5b6673", "#a4262c").map(rgb)
#let (pale, wash, yellow) = ("#dce7f3", "#f2f4f7", "#fff4cc").map(rgb)
#let rule = 0.5pt + rgb("#9aa4b0")
#let standing = text(weight: "bold", fill: if stamp.approved { blue } else { red }, stamp.standing)

#set document(title: stamp.title)
#set text(font: input("fonts"), size: 8.8pt, fill: ink, lang: "en", ligatures: false)
#set par(leading: 0.62em, spacing: 1.05em)
#show heading: set text(fill: blue)
#show heading: set block(above: 1.5em, below: 0.8em)
#show heading.where(level: 1): set text(size: 15pt)
#show heading.where(level: 2): set text(size: 11.5pt)
#show heading.where(level: 3): set text(size: 9.8pt)
#show heading.where(level: 4): set text(size: 8.8pt, fill: ink)

// Lets a word that is longer than a line break. Words in tables and boxes come with their breaks.
#let long-word = regex("[!-~]{90,}")
#let fit(words) = words.replace(long-word, word => word.text.clusters().chunks(10).map(array.join).join("\u{200b}"))
#let gap(words) = highlight(fill: yellow, text(style: "italic", "[" + words + "]"))

#let paragraph(b) = {
  show regex("\\d{2}-[A-Z][a-z]{2}-\\d{4}"): box
  let label = if b.label != "" { text(size: 7.5pt, weight: "bold", fill: grey, b.label) + linebreak() }
  if b.style == "gap" { block(width: 100%, fill: yellow, inset: 6pt, label + emph("[To complete: " + fit(b.text) + "]")) }
  else if b.style == "note" { par(text(size: 7.5pt, fill: grey, label + fit(b.text))) }
  else if b.style == "quote" { block(stroke: (left: 2pt + pale), inset: (left: 8pt, y: 2pt), label + fit(b.text)) }
  else { par(label + fit(b.text)) }
}

#let rows(b) = {
  set text(size: 7.6pt)
  let cell(words) = if words.starts-with("[To complete") { gap(words.slice(1, -1)) } else { words }
  block(breakable: b.rows.len() > 8, table(
    columns: b.widths.map(share => share * 1fr),
    align: b.align.clusters().map(side => if side == "r" { right } else { left }),
    stroke: (x: none, y: 0.4pt + rgb("#c9d0d8")),
    inset: 4pt,
    fill: (_, y) => if y == 0 { pale } else if y - 1 in b.strong { wash },
    table.header(..b.header.map(strong)),
    ..b.rows.enumerate().map(((n, row)) => row.map(if n in b.strong { strong } else { cell })).flatten(),
  ))
}

#let choice((name, on)) = box(if on { text(weight: "bold", "☒ " + name) } else { "☐ " + name }) + "    "

#let item(it) = {
  text(size: 6.4pt, weight: "bold", fill: grey, it.label + "\n")
  it.choices.map(choice).join()
  if it.text != "" { if it.choices != () { "\n" } + it.text + if it.gap != "" { "\n" } }
  if it.gap != "" { if it.choices == () { gap(it.gap) } else { box(gap(it.gap)) } }
}

#let long(b) = b.type == "boxes" and b.items.any(it => it.text.len() > 600 or it.text.matches("\n").len() > 6)

// Short rows stay with the next, so that a section of a form is not torn across pages.
#let boxes(b, next) = {
  set text(size: 7.6pt)
  set par(leading: 0.5em)
  set block(spacing: 0pt)
  if long(b) {
    grid(columns: b.items.map(it => it.width * 1fr), stroke: rule, inset: 3.4pt, ..b.items.map(item))
  } else {
    // Quicker than a grid, which lays each cell out twice. The row's edge cuts the dividers to length.
    let whole = b.items.map(it => it.width).sum()
    let divider = place(dx: -3.4pt, dy: -3.4pt, line(angle: 90deg, length: 30cm, stroke: rule))
    let cells = b.items.map(it => block(width: it.width / whole * 100%, inset: 3.4pt, divider + item(it)))
    let sticky = next.type == "boxes" and not long(next)
    block(breakable: false, sticky: sticky, stroke: rule, clip: true, stack(dir: ltr, ..cells))
  }
}

#let band(b) = block(
  width: 100%, above: if b.minor { 0pt } else { 6pt }, below: 0pt, inset: 3.4pt, sticky: true, stroke: rule,
  fill: if b.minor { wash } else { pale }, text(size: if b.minor { 7.4pt } else { 8.4pt }, weight: "bold", fit(b.text)),
)

#let contents = {
  pagebreak(weak: true)
  heading(level: 2, outlined: false, "Contents")
  set outline.entry(fill: text(fill: grey, repeat(gap: 0.2em, ".")))
  show outline.entry: set block(above: 0.85em)
  outline(title: none, depth: 3, indent: level => if level == 2 { 1.5em } else { 0em })
  pagebreak(weak: true)
}

#for (p, part) in doc.parts.enumerate() {
  set page(
    paper: doc.paper, flipped: part.landscape, margin: (x: 18mm, top: 20mm, bottom: 22mm),
    header: text(size: 7.5pt, fill: grey, grid(columns: (1fr, auto), gutter: 1em, fit(part.running), standing)),
    footer: text(size: 6.4pt, fill: grey, grid(
      columns: (1fr, auto), gutter: 1em,
      stamp.footer.join("\n") + if sys.inputs.warning != "" { text(fill: red, weight: "bold", "\n" + sys.inputs.warning) },
      context [Page #counter(page).display("1 of 1", both: true)],
    )),
  )
  heading(outlined: p > 0, bookmarked: true, fit(part.title))
  if part.subtitle != "" { par(text(size: 10pt, fit(part.subtitle))) }
  if p == 0 and stamp.lines != () {
    block(width: 100%, fill: wash, inset: 6pt, if stamp.standing != "" { standing + "\n" } + text(size: 7.2pt, stamp.lines.join("\n")))
  }
  for (n, b) in part.blocks.enumerate() {
    if b.type == "boxes" { boxes(b, part.blocks.at(n + 1, default: (type: none))) }
    else if b.type == "band" { band(b) }
    else if b.type == "paragraph" { paragraph(b) }
    else if b.type == "heading" { heading(level: b.level + 1, fit(b.text)) }
    else if b.type == "bullets" { list(spacing: 0.8em, ..b.items.map(fit)) }
    else if b.type == "table" { rows(b) }
    else if b.type == "contents" { contents }
    else if b.type == "figure" {
      let drawing = drawings.at(str(p) + "." + str(n))
      block(breakable: false, {
        image(bytes(drawing.svg), format: "svg", alt: drawing.alt)
        v(-0.6em)
        text(size: 7.5pt, fill: grey, b.caption)
      })
    }
  }
}
