class BayesdError(Exception):
    """A refusal or failure, with the server's stable `code` and the place where that applies.

    `row` counts data rows from 1, so it is `frame.iloc[row - 1]`. The codes `unreachable` (no answer came) and
    `cancelled` (somebody cancelled the job) are the client's own.
    """

    def __init__(
        self,
        code: str,
        detail: str,
        node: str | None = None,
        column: str | None = None,
        row: int | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(code, detail, node, column, row, line)  # all of them, so that it survives pickling
        self.code = code
        self.detail = detail
        self.node = node
        self.column = column
        self.row = row
        self.line = line

    def __str__(self) -> str:
        return f"{self.detail} ({self.code})"
