title: Computational models of word learning
author: The wordlearn contributors
copyright: "2027"

# Only so that Sphinx does not search them. The pages are those in include_patterns, below.
exclude_patterns: [".*", benchmarks, book/_freeze, data, docs, src, tests]

execute:
  execute_notebooks: cache  # book/_ext/freeze.py fills this cache with the chapters' outputs
  stderr_output: remove-warn

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath, substitution]

bibtex_bibfiles: [book/references.bib]  # book/_ext/citations.py adds the others in book

html:
  extra_footer: Text and figures are licensed CC BY 4.0, and code MIT.

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false
  latex_documents: {targetname: paper.tex, theme: howto}

sphinx:
  recursive_update: true
  local_extensions:
    incremental: book/_ext
    freeze: book/_ext
    layout: book/_ext
    citations: book/_ext
    takeaway: book/_ext
    model_links: book/_ext
    article: book/_ext
  extra_extensions: [sphinxcontrib.katex]
  config:
    nitpicky: true
    include_patterns: ["book/*.md"]
    bibtex_default_style: paper
    bibtex_reference_style: paper
    nb_render_markdown_format: myst
    model_results:  # the tables and figures that a model's definition links to, by name
      more-parameters: fitted parameters
      answers-contest: rank on single answers
      results-ranking: rank on the benchmark
    numfig_secnum_depth: 0
    numfig_format: {figure: Figure %s, table: Table %s}
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js, search.js]
    html_copy_source: false
    html_context: {default_mode: auto}
    katex_css_path: katex/katex.min.css
    html_theme_options: {navbar_persistent: [], use_download_button: false}
    latex_additional_files: [book/_ext/paper.sty]
    latex_table_style: [booktabs]
    latex_use_xindy: false
    latex_elements:
      papersize: a4paper
      pointsize: 11pt
      preamble: \usepackage{paper}
      tableofcontents: ""
      fncychap: ""
      makeindex: ""
      printindex: ""
      sphinxsetup: >-
        hmargin=2.5cm, vmargin=2.5cm, TitleColor={gray}{0},
        InnerLinkColor={rgb}{0,0.25,0.5}, OuterLinkColor={rgb}{0,0.25,0.5}
