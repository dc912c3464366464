// Jupyter Book 2 loads this through myst.yml. Left to itself, it would build nothing and succeed.
console.error(`
Nothing was built: this book needs Jupyter Book 1, and this command is Jupyter Book 2.
At the top of the repository, run

    make book

which installs the right version in .venv. Without make, run these in a new virtual environment:

    pip install -r requirements.txt
    jupyter-book build .
`);
process.exit(1);
