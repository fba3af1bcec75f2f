"""Reading tables and logs, and using a fit on new rows."""

import tempfile
from pathlib import Path

import numpy as np

from .cases import optional, public


def clusters(rows):
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, 4)) + 3 * (np.cumsum(rng.random(rows) < 0.1) % 3)[:, None]


def write(path, rows):
    """An identifier and four measurements, in the format that the file's name says."""
    table, names = np.c_[np.arange(rows), clusters(rows)], ["id", "a", "b", "c", "d"]
    if path.suffix == ".parquet":
        columns = dict(zip(names, table.T, strict=True)) | {"id": np.arange(rows)}
        optional("pyarrow.parquet.write_table")(optional("pyarrow.table")(columns), path)
    elif path.suffix == ".xlsx":
        book = optional("openpyxl.Workbook")()
        for row in [names, *table.tolist()]:
            book.active.append(row)
        book.save(path)
    else:
        np.savetxt(path, table, "%.8g", ",", header=",".join(names), comments="")
        if ".decimal-commas" in path.suffixes:
            path.write_text(path.read_text().replace(",", ";").replace(".", ","))


class Files:
    """The fit takes one step, so that this measures reading and the choice of columns."""

    params = [".csv", ".csv.gz", ".decimal-commas.csv", ".parquet", ".xlsx"]
    param_names = ["suffix"]

    def setup(self, suffix):
        self.fit, self.folder = public("fit"), tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, f"table{suffix}")
        write(self.path, 1000 if suffix == ".xlsx" else 20_000)
        try:
            self.time_read(suffix)
        except ValueError as error:
            raise NotImplementedError from error

    def teardown(self, suffix):
        self.folder.cleanup()

    def time_read(self, suffix):
        self.fit("missing-normal", self.path, starts=1)


class Labels:
    """Answers in words, which are matched across spellings before one class is fitted to them."""

    def setup(self):
        self.fit, self.folder = public("fit"), tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "answers.csv")
        answers = np.array(["never", "sometimes", "often"])[np.digitize(clusters(10_000), [1.5, 4.5])]
        self.path.write_text("a,b,c,d\n" + "\n".join(map(",".join, answers.tolist())))
        self.time_read()

    def teardown(self):
        self.folder.cleanup()

    def time_read(self):
        self.fit("latent-class", self.path, components=1, starts=1)

    def peakmem_read(self):
        self.time_read()


class PrintedLog:
    def setup(self):
        self.diagnose, self.folder = public("diagnose"), tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "run.log")
        logliks = -100 - 0.999 ** np.arange(5000)
        self.path.write_text("".join(f"iter = {k}  loglik = {v}\n" for k, v in enumerate(logliks)))

    def teardown(self):
        self.folder.cleanup()

    def time_diagnose(self):
        self.diagnose(self.path)


class NewRows:
    params = [["gaussian-mixture", "gaussian-hmm"], [1, 50_000]]
    param_names = ["model", "rows"]

    def setup(self, model, rows):
        public("load_fit")
        self.found = public("fit")(model, clusters(500), components=3, starts=1)
        self.x = clusters(rows)
        self.gappy = np.where(self.x % 1 < 0.1, np.nan, self.x)
        self.time_predict(model, rows)

    def time_predict(self, model, rows):
        self.found.predict(self.x)

    def time_impute(self, model, rows):
        self.found.impute(self.gappy)
