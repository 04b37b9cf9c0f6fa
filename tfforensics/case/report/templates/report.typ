// Draws the blocks of blocks.py. Every string comes from report.json, and is shown as it is.
#let report = json("report.json")
#let soft = rgb("#57606a")
#let line = 0.4pt + rgb("#d0d7de")
#let tint = rgb("#f6f8fa")
#let tones = (found: rgb("#0b5cad"), alarm: rgb("#c1121f"), nothing: soft, unsure: rgb("#8a5a00"))

#set document(title: report.title)
#set text(font: "DejaVu Sans", size: 8.5pt, lang: "en", fill: rgb("#1c2128"), ligatures: false)
#set par(leading: 0.55em, spacing: 0.8em)
#set block(spacing: 0.8em)
#set page(paper: "a4", margin: (x: 18mm, top: 16mm, bottom: 20mm), footer: context {
  set text(7pt, fill: soft)
  let last = if report.alone [ of #counter(page).final().first()]
  grid(columns: (1fr, auto), report.title, [#(report.before + here().page())#last])
})
#show heading.where(level: 1): set text(19pt)
#show heading.where(level: 2): set text(12pt)
#show heading.where(level: 2): set block(above: 1.7em, below: 0.8em)
#show heading.where(level: 3): set text(9.5pt)
#show heading.where(level: 3): set block(above: 1.1em, below: 0.7em)
// A long name with no spaces may break anywhere.
#show regex("[^\\s\\x{200B}]{26,63}"): it => it.text.clusters().chunks(12).map(each => box(each.join())).join()

#let cell(it) = {
  if it.code {
    text(font: "DejaVu Sans Mono", size: 7.5pt, box(it.text))
  } else if it.tone == "alarm" {
    text(fill: tones.alarm, weight: "bold", it.text)
  } else {
    it.text
  }
}

#let draw(it) = {
  if it.kind == "heading" {
    if it.new_page { pagebreak(weak: true) }
    heading(level: it.level, it.text)
  } else if it.kind == "text" {
    let body = [#if it.lead != "" [#strong(it.lead) ]#it.text]
    if it.tone != "" {
      block(width: 100%, fill: tint, inset: 6pt, stroke: (left: 3pt + tones.at(it.tone)), body)
    } else if it.soft {
      par(text(7.5pt, fill: soft, body))
    } else {
      par(body)
    }
  } else if it.kind == "bullets" {
    list(spacing: 0.8em, ..it.lines)
  } else if it.kind == "table" {
    let headed = it.columns.len() > 0
    set table.cell(breakable: false)
    table(
      columns: it.widths.map(each => each * 1fr),
      stroke: (x, y) => (bottom: line),
      inset: (left: 0pt, right: 5pt, y: 3.2pt),
      ..if headed { (table.header(..it.columns.map(each => text(fill: soft, each))),) },
      ..it.rows.map(row => row.enumerate().map(((x, each)) => {
        if x == 0 and not headed { text(fill: soft, each.text) } else { cell(each) }
      })).flatten(),
    )
  } else if it.kind == "pictures" {
    let figures(pictures, across, height) = grid(columns: (1fr,) * across, gutter: 2mm, ..pictures.map(each => block(breakable: false, {
      layout(room => {
        let natural = measure(image(each.file, height: height))
        image(each.file, width: calc.min(room.width, natural.width), alt: each.caption)
      })
      block(above: 0.5em, text(7.5pt, fill: soft, each.caption))
    })))
    let main = figures(it.pictures, it.across, it.height * 1mm)
    let count = it.beside.len()
    if count == 0 { main } else {
      grid(columns: (3fr, 1fr), gutter: 3mm, main, figures(it.beside, 1, it.height * 1mm / count - 5mm))
    }
  } else if it.kind == "bars" {
    grid(columns: (30%, 1fr, 8%), column-gutter: 2mm, row-gutter: 1.2mm, align: horizon, ..it.bars.map(each => (
      each.label,
      box(width: 100%, height: 3mm, fill: tint, {
        place(rect(width: calc.max(0.3, each.percent) * 1%, height: 100%, fill: tones.at(each.tone)))
        place(dx: it.mark * 1%, dy: -0.6mm, std.line(angle: 90deg, length: 4.2mm, stroke: (dash: "densely-dashed")))
      }),
      each.value,
    )).flatten())
  } else if it.kind == "together" {
    // What is taller than a page must break after all.
    let body = it.blocks.map(draw).join()
    let above = if it.blocks.first().at("level", default: 3) == 2 { 2.2em } else { 1.2em }
    block(above: above, layout(room => block(breakable: measure(body, width: room.width).height > 240mm, body)))
  }
}

// The first page is for a reader with no training, and has larger type.
#let rest = if report.before > 0 { 0 } else {
  report.blocks.position(each => each.at("new_page", default: false))
}
#if rest > 0 { text(9.7pt, report.blocks.slice(0, rest).map(draw).join()) }
#for each in report.blocks.slice(rest) { draw(each) }
