analysis_sources += files(
  'document.c',
  'flame_graph.c',
  'html.c',
  'markdown.c',
  'markup.c',
  'plain.c',
  'svg_roofline.c',
)

# html.c includes each of these as a list of its bytes.
foreach file : ['html.css', 'html.js']
  analysis_sources += custom_target(
    input: file,
    output: file + '.h',
    command: ['sh', '-c', 'od -An -v -tu1 "$0" | sed "s/[0-9][0-9]*/&,/g"', '@INPUT@'],
    capture: true)
endforeach
