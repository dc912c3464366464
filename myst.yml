# Only Jupyter Book 2 reads this file. It cannot build this book, and the plugin says so.
version: 1
project:
  plugins: [book/_ext/needs-version-1.mjs]
