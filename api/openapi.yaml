openapi: 3.1.0
info:
  title: bayesd
  version: "1"
  summary: Learn discrete Bayesian networks from data, and ask them questions.
  description: |
    Define a network, send it rows, and read its tables or ask it questions. A single categorical variable is a network
    of one node.

    ## Conventions

    - A **table** is a list of rows, one per configuration of the parents, the last parent changing fastest. A row has
      one number per state. A node without parents has one row.
    - Logarithms are natural. JSON never holds NaN or Infinity: the log of zero is `null`. Numbers are written at full
      float64 precision, in CSV too.
    - An unknown or repeated JSON field or query parameter is an error. Parameters that are lists may be repeated.
    - Routes that take only JSON ignore `Content-Type`, so `curl -d` works. An empty body counts as `{}`.
    - A body may have the `Content-Encoding` `gzip` or `zstd`. Size limits apply after decompression.
    - A body is read to its end before the answer begins, a refused one too, up to the upload limit. A failure in
      mid-answer aborts the connection, so a cut-off answer never looks complete.
    - Every `GET` route also answers `HEAD`.

    ## Versions

    A model's `version` starts at 1 and grows with every change; a name that is created again goes on from its last
    version. Every answer about a model comes from one version. It carries the headers `Bayesd-Version` and
    `Bayesd-Pending-Rows`, and an answer that is a JSON object also has them as `version` and `pending_rows`. Send a
    version back as `Bayesd-Min-Version` to read your own writes from any replica.

    ## Changes

    A change happens wholly or not at all, and is on disk before its 2xx. Rows are counted, so a
    batch that is sent twice counts twice. Send an `Idempotency-Key` to make retrying safe.

    ## Rows

    Every route that takes rows reads them the same way.

    | `Content-Type` | body |
    |---|---|
    | `text/csv`, `text/tab-separated-values` | a header of node names in any order, then rows |
    | `application/json` | a list of objects, or `{"columns": [...], "data": [[...], ...]}` (pandas' `records` and `split`) |
    | `application/x-ndjson` | one object a line |
    | `application/vnd.apache.parquet` | flat columns |
    | `application/vnd.openxmlformats-officedocument.spreadsheetml.sheet` | the first visible sheet, or `sheet` |

    - **CSV** may have commas, semicolons or tabs, any line ends, quotes, blank lines, and title lines above the header.
      The routes that learn skip a line of empty cells and a last line of totals; the others answer the first as a row
      of gaps. An index as pandas or R writes it is skipped. Otherwise a row with more or fewer cells than the header
      is `malformed`.
    - **Text** is UTF-8 unless a byte order mark or a `charset` parameter says otherwise. Nothing is guessed.
    - **A cell** that equals a declared state is that state, even `NA`. Otherwise an empty cell, `null`, an absent key,
      `NA`, `N/A`, `NaN`, `NULL`, `?` or `*` is missing. Otherwise a number falls into its bin if the node has `cuts`.
      Otherwise it is the one state that it matches apart from surrounding space, letter case, Unicode normal form or
      the spelling of a number (`1.0`, and JSON `1` and `true`, for `"1"` and `"true"`). Otherwise `nan`, `n/a`, `<NA>`
      and a spreadsheet's error values are missing, and anything else is `unknown_state`.
      A label is never read as an index. Column names and evidence match by the same rules.
    - **A column** that names no node is skipped and listed in `ignored_columns`. But where there is such a column while
      a node has none (in JSON: within one object), it may be a typing error, and the request fails with `unknown_node`.
      Latent nodes and named targets need no column; `ignore`, `keep` and `weight` account for theirs. Two columns that
      name one node are `invalid`.
    - In CSV that bayesd writes, a cell that a spreadsheet would take for a formula gets a leading `'`. Reading drops
      that `'` where the rest names a node or state.

    ## Time

    A model is dynamic if a node has `previous`. Each row is then a step, a line of empty cells too, and `sequence`
    names the column that tells sequences apart. Complete sequences are counted, and the others are fitted by EM.
    Receipts count steps.

    | route | on a dynamic model |
    |---|---|
    | `predict`, `evaluate` | The targets at each step, given all cells of the earlier steps and the step's other cells. `baseline` predicts the target's frequencies in the body |
    | `impute` | The most probable states of all of a sequence's gaps together |
    | `score` | Each step's log-likelihood, given the earlier ones |
    | `query`, `mpe`, `explain`, `sensitivity` | `invalid`; use `predict`, or `unroll` first |

    An impossible step fails its sequence's later steps and forecasts; with `smooth` or `impute`, all of its steps.

    ## Access

    `BAYESD_TOKEN` allows everything, and `BAYESD_READ_TOKEN` whatever changes nothing. With neither, the server listens
    only on loopback and answers only to loopback `Host` names. A browser's cross-origin request is `forbidden` unless
    its method is `GET` or `HEAD`, or `--allow-origin` names its origin.
servers:
  - url: .
security:
  - token: []
  - {}
tags:
  - {name: Models, description: "Define, change, copy and export networks."}
  - {name: Learning, description: "Rows in, tables and graphs out."}
  - {name: Asking, description: Questions to a model. None of them changes it.}
  - {name: Jobs, description: "Long work. Jobs can be read and cancelled on any replica, for 24 hours."}
  - {name: Server, description: "Health, limits and metrics."}

paths:
  /v1/models:
    get:
      operationId: listModels
      tags: [Models]
      summary: List the models, by name
      responses:
        "200":
          description: The models.
          content:
            application/json:
              schema:
                type: object
                required: [models]
                additionalProperties: false
                properties:
                  models:
                    type: array
                    items:
                      allOf: [{$ref: "#/components/schemas/Versioned"}]
                      required: [name, rows, nodes]
                      unevaluatedProperties: false
                      properties:
                        name: {$ref: "#/components/schemas/ModelName"}
                        rows: {type: number, format: double, description: The total weight learned.}
                        nodes: {type: integer, description: The number of nodes.}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: createModel
      tags: [Models]
      summary: Create a model from a definition, a backup or a network file
      description: |
        Without `format` the body is JSON: a definition, or a backup as `export` writes it. With `format` it is another
        program's network file, whatever the `Content-Type`, of which only a `charset` is read.

        A file's own totals (Hugin's `experience`, Netica's `numcases`) become `strength`, and its deterministic nodes
        are `fixed`. UAI nodes and states are named by their index: `"0"`, `"1"`, and so on.

        A name that is taken is a `conflict`, unless `replace` is given.
      parameters:
        - {name: name, in: query, schema: {$ref: "#/components/schemas/ModelName"}, description: "Required for a network file. It overrides the name in JSON."}
        - {name: format, in: query, schema: {type: string, enum: [json, bif, xmlbif, xdsl, net, dne, dsc, uai], default: json}}
        - {name: tables, in: query, schema: {type: string, enum: [ignore]}, description: "Keep only the file's nodes, states and arrows."}
        - {name: alpha, in: query, schema: {type: number, format: double, minimum: 0}, description: "For a file: the model's prior, as a pseudo-count in every cell."}
        - {name: bdeu, in: query, schema: {type: number, format: double, minimum: 0}, description: "For a file: the model's prior, as BDeu's equivalent sample size."}
        - {name: learned, in: query, schema: {type: boolean, enum: [true]}, description: "For a file: the model's prior is learned from the counts."}
        - {name: strength, in: query, schema: {type: number, format: double, minimum: 0}, description: "For a file: how many observations each row of its tables is worth."}
        - $ref: "#/components/parameters/KeepRows"
        - $ref: "#/components/parameters/Replace"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Model"}
            example:
              name: sprinkler
              prior: {alpha: 1}
              nodes:
                - {name: Cloudy, states: ["false", "true"], table: [[0.5, 0.5]], fixed: true}
                - {name: Sprinkler, states: ["false", "true"], parents: [Cloudy], prior: {bdeu: 10}}
                - {name: Rain, states: ["false", "true"], parents: [Cloudy], table: [[0.8, 0.2], [0.2, 0.8]], strength: 20}
                - {name: WetGrass, states: ["false", "true"], parents: [Sprinkler, Rain]}
          application/octet-stream: {}
      responses:
        "201": {$ref: "#/components/responses/Created"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    get:
      operationId: getModel
      tags: [Models]
      summary: Read a model's definition
      description: The answer can be posted back as a definition, without the data.
      responses:
        "200": {$ref: "#/components/responses/ModelAnswer"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: patchModel
      tags: [Models]
      summary: Change a model's graph, names, states, priors or tables
      description: |
        It applies `remove`, `rename`, `add` and `nodes` in that order, and is checked as a whole. What it leaves out
        stays as it is.

        | change | what was learned |
        |---|---|
        | a node or state renamed; parents or states in another order; states added | kept |
        | states merged | their counts are added |
        | a parent dropped, or a node removed | its children's counts are summed over it |
        | a node added | it has no counts, beyond the expected ones of incomplete rows |
        | a parent gained by a node with counts | counted again with `keep_rows`, or carried by `carry`; otherwise `conflict` |
        | `cuts` that narrow a bin with rows | `conflict` |

        Given tables, `alpha` and `strength` lists, `values` and `utilities` follow a new order, and are repeated for each
        state of a gained parent. Where states are added or merged, or a parent is dropped, the patch is `invalid` unless
        it gives them again, the children's too. Incomplete rows follow every change, and are fitted again.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Patch"}
            example: {nodes: [{name: Rain, prior: {alpha: 2}}]}
      responses:
        "200": {$ref: "#/components/responses/ModelAnswer"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteModel
      tags: [Models]
      summary: Delete a model
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "204": {description: The model is gone.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/copy:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    post:
      operationId: copyModel
      tags: [Models]
      summary: Copy a model with its data
      description: The copy is independent, to pin a version or to experiment on.
      parameters:
        - $ref: "#/components/parameters/Replace"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              additionalProperties: false
              properties:
                name: {$ref: "#/components/schemas/ModelName"}
            example: {name: sprinkler-pinned}
      responses:
        "201": {$ref: "#/components/responses/Created"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/unroll:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    post:
      operationId: unrollModel
      tags: [Models]
      summary: Make an ordinary model of some steps of a dynamic one
      description: "Its nodes are `Name@0`, `Name@1` and so on. It has the present predictive tables, fixed."
      parameters:
        - $ref: "#/components/parameters/Replace"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, steps]
              additionalProperties: false
              properties:
                name: {$ref: "#/components/schemas/ModelName"}
                steps: {type: integer, minimum: 1}
            example: {name: week, steps: 7}
      responses:
        "201": {$ref: "#/components/responses/Created"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/export:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    get:
      operationId: exportModel
      tags: [Models]
      summary: Write a backup, or another program's network file
      description: |
        `json` is a complete backup, with counts and incomplete and kept rows, which `POST /v1/models` takes back. `dot` is the
        graph, for Graphviz. The other formats hold the predictive tables.
      parameters:
        - {name: format, in: query, schema: {type: string, enum: [json, bif, xmlbif, xdsl, net, dne, dsc, uai, dot], default: json}}
      responses:
        "200":
          description: The file, as an attachment.
          headers:
            Bayesd-Version: {$ref: "#/components/headers/Version"}
            ETag: {$ref: "#/components/headers/ETag"}
            Bayesd-Pending-Rows: {$ref: "#/components/headers/PendingRows"}
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/Model"}], required: [format_version, data]}
            text/plain: {}
            application/xml: {}
            text/vnd.graphviz: {}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/graph:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    get:
      operationId: getGraph
      tags: [Asking]
      summary: Ask about the arrows
      description: |
        The answer lists every arrow, and says whether it is `compelled`: whether all graphs with the same independences
        share its direction. Observational data cannot orient an arrow that is not, so `do` trusts it on your word alone.

        With `from` and `to` it also says whether `given` d-separates those two sets. The three sets must not overlap.
      parameters:
        - {name: blanket, in: query, schema: {$ref: "#/components/schemas/Names"}, description: "Nodes whose Markov blankets to list: parents, children and the children's other parents."}
        - {name: from, in: query, schema: {$ref: "#/components/schemas/Names"}, description: One set of nodes.}
        - {name: to, in: query, schema: {$ref: "#/components/schemas/Names"}, description: The other set.}
        - {name: given, in: query, schema: {$ref: "#/components/schemas/Names"}, description: The observed nodes.}
        - {name: information, in: query, schema: {type: boolean, default: false}, description: Give each arrow its `information`.}
      responses:
        "200":
          description: The arrows, and whatever else was asked.
          headers:
            Bayesd-Version: {$ref: "#/components/headers/Version"}
            ETag: {$ref: "#/components/headers/ETag"}
            Bayesd-Pending-Rows: {$ref: "#/components/headers/PendingRows"}
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Versioned"}]
                required: [edges]
                unevaluatedProperties: false
                properties:
                  edges:
                    type: array
                    items:
                      type: object
                      required: [from, to, compelled]
                      additionalProperties: false
                      properties:
                        from: {type: string}
                        to: {type: string}
                        previous: {type: boolean, description: The arrow comes from the step before.}
                        compelled: {type: boolean}
                        information: {type: number, format: double, description: "The mutual information of its ends, given the child's other parents. Absent if the child is a decision, a utility node or below a decision."}
                  blankets:
                    type: object
                    additionalProperties: {$ref: "#/components/schemas/Names"}
                  separated: {type: boolean}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/samples:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    post:
      operationId: addSamples
      tags: [Learning]
      summary: Learn from rows
      description: |
        Complete rows go into the counts, and are kept only with `keep_rows`: any split or order of batches gives the same tables.

        Incomplete rows are kept, equal ones merged, and enter the tables as expected counts from EM, which each new fit
        replaces. A batch that holds any starts a fit, and waits 5 s for it, or as `Prefer` says. Once the rows are
        committed the answer is 2xx, whatever the fit does. Batches that arrive during a fit share the next one.

        Any later change makes the fit `stale` and refreshes it in the background, after a restart too. Between such
        refreshes a model rests three times as long as its last fit ran, and at least a second. An automatic fit that
        fails or is cancelled is tried again after the next change, or sooner if the server was only busy.

        A model with a table that has neither a `strength` nor `fixed` refuses rows as `invalid`.
      parameters:
        - $ref: "#/components/parameters/Weight"
        - $ref: "#/components/parameters/Ignore"
        - $ref: "#/components/parameters/Sheet"
        - $ref: "#/components/parameters/Header"
        - $ref: "#/components/parameters/Sequence"
        - $ref: "#/components/parameters/Continues"
        - name: unknown
          in: query
          schema: {type: string, enum: [missing, add]}
          description: |
            What to do with a cell that matches no state, in place of an error. `missing` reads it as a gap. `add` appends
            such labels as states, in natural order, in the same version as the rows; it is `invalid` where a patch that
            appends them and gives nothing again would be.
        - {name: fade, in: query, schema: {type: number, format: double, minimum: 0, maximum: 1, default: 1}, description: "First multiply everything learned so far, but not the prior, by this factor."}
        - {name: fit, in: query, schema: {type: string, enum: [later]}, description: "Leave incomplete rows pending until the next fit or change. Neither another such batch nor a restart starts one."}
        - $ref: "#/components/parameters/Prefer"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
      requestBody: {$ref: "#/components/requestBodies/Rows"}
      responses:
        "200": {$ref: "#/components/responses/ReceiptAnswer"}
        "202":
          description: |
            The rows are committed, but their fit is not done. `job` and `Location` are absent if no job could be
            started, or if the first request was cut off before it was told of one; the fit then runs in the background.
          headers:
            Bayesd-Version: {$ref: "#/components/headers/Version"}
            ETag: {$ref: "#/components/headers/ETag"}
            Bayesd-Pending-Rows: {$ref: "#/components/headers/PendingRows"}
            Location: {$ref: "#/components/headers/Location"}
            Bayesd-Ignored-Columns: {$ref: "#/components/headers/IgnoredColumns"}
            Bayesd-Repeated: {$ref: "#/components/headers/Repeated"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Receipt"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: forgetSamples
      tags: [Learning]
      summary: Forget all data, and keep the definition
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "204":
          description: The model has no data.
          headers:
            Bayesd-Version: {$ref: "#/components/headers/Version"}
            ETag: {$ref: "#/components/headers/ETag"}
            Bayesd-Pending-Rows: {$ref: "#/components/headers/PendingRows"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/retractions:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    post:
      operationId: retractSamples
      tags: [Learning]
      summary: Subtract rows that were learned
      description: |
        Rounding residues become 0. Rows that would make a count negative are a `conflict`. After a fade a row's weight
        is no longer 1, so `weight` is then required. A fit is refreshed in the background.
      parameters:
        - $ref: "#/components/parameters/Weight"
        - $ref: "#/components/parameters/Ignore"
        - $ref: "#/components/parameters/Sheet"
        - $ref: "#/components/parameters/Header"
        - $ref: "#/components/parameters/Sequence"
        - $ref: "#/components/parameters/Continues"
        - $ref: "#/components/parameters/Unknown"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
      requestBody: {$ref: "#/components/requestBodies/Rows"}
      responses:
        "200": {$ref: "#/components/responses/ReceiptAnswer"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/tables:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    get:
      operationId: getTables
      tags: [Learning]
      summary: Read counts, priors and probabilities
      parameters:
        - {name: node, in: query, schema: {$ref: "#/components/schemas/Names"}, description: "The nodes to report. Without it, all."}
        - name: estimate
          in: query
          schema: {type: string, enum: [mean, mle, map], default: mean}
          description: "`mean` is the posterior predictive, (counts + alpha) over the row's sum. `mle` is maximum likelihood, and `map` the posterior's mode."
        - {name: interval, in: query, schema: {$ref: "#/components/schemas/Level"}, description: Add each cell's equal-tailed credible interval.}
      responses:
        "200":
          description: The tables, by node.
          headers:
            Bayesd-Version: {$ref: "#/components/headers/Version"}
            ETag: {$ref: "#/components/headers/ETag"}
            Bayesd-Pending-Rows: {$ref: "#/components/headers/PendingRows"}
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Versioned"}]
                required: [log_marginal_likelihood, tables]
                unevaluatedProperties: false
                properties:
                  interval_method: {$ref: "#/components/schemas/SamplingMethod"}
                  log_marginal_likelihood:
                    type: [number, "null"]
                    format: double
                    description: "`null` where it has no closed form (incomplete rows) or no meaning (an observed cell without prior, or a learned prior)."
                  tables:
                    type: object
                    additionalProperties: {$ref: "#/components/schemas/TableReport"}
            text/csv:
              schema:
                type: string
                description: |
                  The table of the one `node`, with a line per cell: a column for each parent and for the node, then
                  `count`, `alpha` and `probability`, and with `interval`, `lower` and `upper`. A `null` is an empty cell.
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/fit:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    post:
      operationId: fitModel
      tags: [Learning]
      summary: Run EM, as a job
      description: |
        A model's fits run one at a time, on all replicas together. Each takes all rows as they are when it begins, and
        begins again if incomplete rows are retracted, or the graph or the states change, meanwhile.

        With `accelerate: false` and a `start`, each iteration is exactly one textbook EM step over all rows, with
        (counts + alpha) normalised as its M-step.
      parameters:
        - $ref: "#/components/parameters/Prefer"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                max_iterations: {type: integer, minimum: 1, default: 1000, description: "Passes over the rows, for each start."}
                tolerance: {type: number, format: double, minimum: 0, default: 0.0001, description: "How near the fixed point to stop. 0 runs exactly `max_iterations`."}
                accelerate: {type: boolean, default: true, description: Extrapolate between EM steps.}
                start:
                  type: object
                  description: "Starting tables, by node. Other nodes start from the last fit, or else from the data."
                  additionalProperties: {$ref: "#/components/schemas/Table"}
                restarts: {type: integer, minimum: 1, description: "The number of starts, of which the best is kept. By default it is chosen for the model."}
                seed: {$ref: "#/components/schemas/Seed"}
            example: {max_iterations: 5, tolerance: 0, accelerate: false, start: {Rain: [[0.3, 0.7], [0.6, 0.4]]}}
      responses:
        "200": {$ref: "#/components/responses/JobDone"}
        "202": {$ref: "#/components/responses/JobAccepted"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/structures:
    post:
      operationId: findStructure
      tags: [Learning]
      summary: Find a network for rows, as a job
      description: |
        Takes a table as it is. Numbers with more than 10 distinct values are binned. Ids, row numbers, free text, dates
        and times are skipped. Any other column gets a state for each value, in natural order. The result's `columns`
        says what became of each. Rows with gaps are used. One refusal names every column that it is about.

        The network has the learned prior, unless `alpha` or `bdeu` gives another. With `target`, its bins, arrows and
        priors are those that predict that column best, and the result has an `evaluation`.

        Every algorithm obeys the constraints, or refuses those that it cannot meet. Without `name` nothing is changed,
        and the read token suffices. Its search is no job: it is stored nowhere, gives way to all other work, is answered
        when it is done whatever `Prefer` says, and ends with its connection.
      parameters:
        - {name: name, in: query, schema: {$ref: "#/components/schemas/ModelName"}, description: "Also create this model, and learn its tables from the same rows. A name that is taken is a `conflict` at once, unless `replace` is given."}
        - {name: target, in: query, schema: {type: string}, description: "The column to predict. With another `algorithm`, or with `score`, `ess`, `order`, `require` or `edge_probabilities`, the arrows are found by score as without it, and that model is evaluated."}
        - {name: folds, in: query, schema: {type: integer, minimum: 0, maximum: 100, default: 5}, description: "Of the cross-validation of `target`, each of which repeats the whole search. 0 leaves it out, and 1 is `invalid`."}
        - {name: alpha, in: query, schema: {type: number, format: double, minimum: 0}, description: The pseudo-count of every cell.}
        - {name: bdeu, in: query, schema: {type: number, format: double, minimum: 0}, description: "An equivalent sample size, shared among each table's cells."}
        - name: algorithm
          in: query
          schema: {type: string, enum: [auto, tabu, hill_climb, k2, chow_liu, tan, naive_bayes, exact, mcmc], default: auto}
          description: "`auto` is the best search that is quick at that size. `exact` takes up to 20 columns."
        - name: score
          in: query
          schema: {type: string, enum: [bic, bdeu, k2], default: bic}
          description: "BIC is log-likelihood − ½ × free parameters × log(rows), counting every configuration of the parents, seen or not."
        - {name: ess, in: query, schema: {type: number, format: double, exclusiveMinimum: 0, default: 1}, description: BDeu's equivalent sample size.}
        - {name: max_parents, in: query, schema: {type: integer, minimum: 0}}
        - {name: order, in: query, schema: {$ref: "#/components/schemas/Names"}, description: "No arrow leads from one of these columns to an earlier one. `k2` needs all columns."}
        - {name: class, in: query, schema: {type: string}, description: "The column that `tan` and `naive_bayes` predict. The default is `target`."}
        - {name: seed, in: query, schema: {$ref: "#/components/schemas/Seed"}, description: "The default is 0."}
        - {name: require, in: query, schema: {$ref: "#/components/schemas/Names"}, description: "Arrows that the graph must have, each as `A->B`."}
        - {name: forbid, in: query, schema: {$ref: "#/components/schemas/Names"}, description: "Arrows that the graph must not have, each as `A->B`."}
        - {name: edge_probabilities, in: query, schema: {type: boolean, default: false}, description: "Add each arrow's posterior probability, under a uniform prior over graphs. For `auto`, `exact` and `mcmc`."}
        - {name: tractable, in: query, schema: {type: boolean, default: true}, description: "`false` lets the default search return a network that may be too complex to query exactly."}
        - {name: bin, in: query, schema: {$ref: "#/components/schemas/Names"}, description: "`COLUMN:N` makes N quantile bins, which the network keeps as `cuts`."}
        - {name: cuts, in: query, schema: {$ref: "#/components/schemas/Names"}, description: "`COLUMN:18,65` makes bins between these rising numbers, each including its lower end."}
        - {name: states, in: query, schema: {$ref: "#/components/schemas/Names"}, description: "Columns that get a state for each value, whatever they hold."}
        - name: case
          in: query
          schema: {type: string, enum: [fold, keep]}
          description: "Values that differ only in letter case may be a slip (`Yes`, `YES`) or not (`Aa`, `AA`), so they are refused until this says which."
        - $ref: "#/components/parameters/Weight"
        - $ref: "#/components/parameters/Ignore"
        - $ref: "#/components/parameters/Sheet"
        - $ref: "#/components/parameters/Header"
        - $ref: "#/components/parameters/Sequence"
        - {name: dynamic, in: query, schema: {type: boolean, default: false}, description: "Take the rows as steps, and also find `previous`. The `score` includes the first-step tables. Not with `target`."}
        - $ref: "#/components/parameters/Prefer"
        - $ref: "#/components/parameters/KeepRows"
        - $ref: "#/components/parameters/Replace"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
      requestBody: {$ref: "#/components/requestBodies/Rows"}
      responses:
        "200": {$ref: "#/components/responses/JobDone"}
        "202": {$ref: "#/components/responses/JobAccepted"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/jobs:
    get:
      operationId: listJobs
      tags: [Jobs]
      summary: List the latest jobs, newest first and without their results
      responses:
        "200":
          description: The jobs.
          content:
            application/json:
              schema:
                type: object
                required: [jobs]
                additionalProperties: false
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/jobs/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: getJob
      tags: [Jobs]
      summary: Read a job
      description: "It answers at once, or with `Prefer: wait=N` when the job has ended or N seconds have passed."
      parameters:
        - $ref: "#/components/parameters/Prefer"
      responses:
        "200": {$ref: "#/components/responses/JobAnswer"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: cancelJob
      tags: [Jobs]
      summary: Cancel a job
      description: A job that has ended stays as it is. A running one may take a moment to stop.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/JobAnswer"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/query:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    post:
      operationId: query
      tags: [Asking]
      summary: Compute the probabilities of some nodes, given others
      description: |
        The answer is the posterior predictive, computed exactly. Evidence of probability zero is `impossible_evidence`,
        whatever the targets; evidence that is merely very unlikely gets its answer. A query past the memory budget is
        `too_complex`, before anything is allocated, and can be estimated with `"method": "sampling"`. That samples only
        the nodes that it must, and sums out the rest exactly.
      requestBody:
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/Given"}]
              unevaluatedProperties: false
              properties:
                targets: {$ref: "#/components/schemas/Names", description: "The nodes to answer. Without any, every node, observed ones too."}
                joint: {type: boolean, default: false, description: Add the targets' joint distribution.}
                log_evidence: {type: boolean, default: false, description: Add the log of the probability of the evidence.}
                interval: {$ref: "#/components/schemas/Level", description: "Add each answer's equal-tailed credible interval under the posterior over the tables. Not with sampling."}
                method: {type: string, enum: [exact, sampling], default: exact}
                samples: {type: integer, minimum: 1, default: 10000, description: Only with sampling.}
                seed: {$ref: "#/components/schemas/Seed", description: "Without it sampling takes a random seed, and the draws behind an interval a fixed one."}
            example: {targets: [Rain, Sprinkler], evidence: {WetGrass: "true"}, joint: true, log_evidence: true, interval: 0.95}
      responses:
        "200":
          description: The answer.
          headers:
            Bayesd-Version: {$ref: "#/components/headers/Version"}
            ETag: {$ref: "#/components/headers/ETag"}
            Bayesd-Pending-Rows: {$ref: "#/components/headers/PendingRows"}
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Versioned"}]
                required: [method, marginals]
                unevaluatedProperties: false
                properties:
                  method: {type: string, enum: [exact, sampling]}
                  marginals: {$ref: "#/components/schemas/ByNodeAndState"}
                  standard_errors: {$ref: "#/components/schemas/ByNodeAndState", description: "With sampling. They are 0 where nothing had to be sampled."}
                  joint:
                    type: object
                    required: [nodes, probabilities]
                    additionalProperties: false
                    properties:
                      nodes: {$ref: "#/components/schemas/Names"}
                      probabilities: {$ref: "#/components/schemas/Row", description: The last node changes fastest.}
                  log_evidence: {type: [number, "null"], format: double}
                  unidentified: {$ref: "#/components/schemas/Names", description: "With `do` on a model with latent nodes: the targets whose answer, by the graph alone, the distribution of the other nodes does not determine."}
                  means: {$ref: "#/components/schemas/Means"}
                  intervals: {$ref: "#/components/schemas/Intervals"}
                  interval_method:
                    type: string
                    enum: [exact, delta, draws, gibbs, gibbs_unmixed]
                    description: |
                      `exact`: the answer is one table entry, and the interval that of its Beta distribution. `delta`: a
                      Beta distribution with the answer's first-order variance. `draws`: quantiles over tables drawn
                      from the posterior. `gibbs`: the same by data augmentation, for a model with incomplete rows.
                      `gibbs_unmixed`: the rows hardly determine some tables, so separate chains were run, and intervals may be too wide.
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/mpe:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    post:
      operationId: mostProbableExplanation
      tags: [Asking]
      summary: Find the most probable states of some nodes together
      description: Ties are broken the same way every time.
      requestBody:
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/Given"}]
              unevaluatedProperties: false
              properties:
                targets: {$ref: "#/components/schemas/Names", description: "The nodes to answer, the others being summed out. Without any, every node."}
            example: {evidence: {WetGrass: "true"}}
      responses:
        "200":
          description: The explanation.
          headers:
            Bayesd-Version: {$ref: "#/components/headers/Version"}
            ETag: {$ref: "#/components/headers/ETag"}
            Bayesd-Pending-Rows: {$ref: "#/components/headers/PendingRows"}
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Versioned"}]
                required: [states, log_probability]
                unevaluatedProperties: false
                properties:
                  states: {$ref: "#/components/schemas/States"}
                  log_probability: {type: number, format: double, description: "The log of the joint probability of these states and the evidence, times any likelihoods."}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/explain:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    post:
      operationId: explain
      tags: [Asking]
      summary: Say why an answer is what it is, and what to observe next
      description: |
        A finding is a node in `evidence` or `likelihood`. `do` holds throughout, and is no finding.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/Given"}]
              required: [target]
              unevaluatedProperties: false
              properties:
                target: {type: string}
            example: {target: Rain, evidence: {WetGrass: "true"}}
      responses:
        "200":
          description: The explanation.
          headers:
            Bayesd-Version: {$ref: "#/components/headers/Version"}
            ETag: {$ref: "#/components/headers/ETag"}
            Bayesd-Pending-Rows: {$ref: "#/components/headers/PendingRows"}
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Versioned"}]
                required: [marginal, entropy, conflict, without, information]
                unevaluatedProperties: false
                properties:
                  marginal: {$ref: "#/components/schemas/ByName", description: "The target's, by state."}
                  entropy: {type: number, format: double}
                  conflict: {type: number, format: double, description: "Σ log P(finding) − log P(all findings). Above 0, they go together less than by chance."}
                  without: {$ref: "#/components/schemas/ByNodeAndState", description: "By finding: the target's marginal with it alone left out."}
                  information: {$ref: "#/components/schemas/ByName", description: "The mutual information of the target and each other node, given the findings. It leaves out nodes in `do` or with one state in `evidence`, decisions, and nodes below open ones."}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/sensitivity:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    post:
      operationId: sensitivity
      tags: [Asking]
      summary: Find the cells and tables that move an answer most
      description: |
        As a cell of a predictive table moves, the others in its row keep their proportions, or move equally if they are all 0.
        Nodes of one state, nodes in `do` and decisions have no such cells.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/Given"}]
              required: [target, state]
              unevaluatedProperties: false
              properties:
                target: {type: string}
                state: {type: string, description: "It matches as a state in `evidence` does."}
                top: {type: integer, minimum: 0, default: 20, description: How many cells to list.}
            example: {target: Rain, state: "true", evidence: {WetGrass: "true"}, top: 5}
      responses:
        "200":
          description: The sensitivities.
          headers:
            Bayesd-Version: {$ref: "#/components/headers/Version"}
            ETag: {$ref: "#/components/headers/ETag"}
            Bayesd-Pending-Rows: {$ref: "#/components/headers/PendingRows"}
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Versioned"}]
                required: [probability, parameters, variance]
                unevaluatedProperties: false
                properties:
                  probability: {type: number, format: double}
                  parameters:
                    type: array
                    description: By the size of the derivative, the largest first.
                    items:
                      type: object
                      required: [node, row, state, value, derivative, at_0, at_1]
                      additionalProperties: false
                      properties:
                        node: {type: string}
                        row: {type: integer, description: From 0.}
                        state: {type: string}
                        value: {type: number, format: double}
                        derivative: {type: number, format: double}
                        at_0: {type: [number, "null"], format: double, description: "The answer with the cell at 0, or `null` if the evidence is then impossible."}
                        at_1: {type: [number, "null"], format: double, description: The same with the cell at 1.}
                  variance: {$ref: "#/components/schemas/ByName", description: "Each learning table's share of the answer's first-order variance."}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/decide:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    post:
      operationId: decide
      tags: [Asking]
      summary: Find the best policies for the open decisions
      description: |
        A decision in `evidence` or `do` is taken, and cut from its parents; the others are open. The next is the first in the
        definition with no untaken decision among its ancestors, and nothing is forgotten. A finding below an open decision is
        `invalid`. With no open decision, so are `value_of` and `interval`.
      requestBody:
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/Given"}]
              unevaluatedProperties: false
              properties:
                value_of: {$ref: "#/components/schemas/Names", description: "Nodes to value, none of them below an open decision."}
                interval: {$ref: "#/components/schemas/Level", description: "Judge the options under 1,024 or more sets of tables drawn from the posterior. Each keeps its later policies."}
                seed: {$ref: "#/components/schemas/Seed", description: "Of those draws. Without it, a fixed one."}
            example: {value_of: [Oil], interval: 0.95}
      responses:
        "200":
          description: The policies. All from `decision` on is about the first open decision, and absent without one.
          headers:
            Bayesd-Version: {$ref: "#/components/headers/Version"}
            ETag: {$ref: "#/components/headers/ETag"}
            Bayesd-Pending-Rows: {$ref: "#/components/headers/PendingRows"}
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Versioned"}]
                required: [expected_utility, policies, marginals]
                unevaluatedProperties: false
                properties:
                  expected_utility: {type: number, format: double, description: Of following the policies.}
                  policies:
                    type: object
                    description: "By open decision, in their order."
                    additionalProperties:
                      type: object
                      required: [given, choices]
                      additionalProperties: false
                      properties:
                        given: {$ref: "#/components/schemas/Names", description: It may leave out what cannot matter.}
                        choices: {$ref: "#/components/schemas/Names", description: "A state for each configuration of `given`, the last changing fastest."}
                  marginals: {$ref: "#/components/schemas/ByNodeAndState", description: "Of all but utility nodes, under the policies."}
                  decision: {type: string}
                  options: {$ref: "#/components/schemas/ByName", description: "The expected utility of each state, taken whatever its parents show, with the later decisions at their best."}
                  value_of_information: {$ref: "#/components/schemas/ByName", description: The gain from knowing each named node before the decision.}
                  intervals:
                    type: object
                    description: "By option: the lower and the upper end of its expected utility."
                    additionalProperties: {type: array, minItems: 2, maxItems: 2, items: {type: number, format: double}}
                  interval_method: {type: string, enum: [exact, gibbs, gibbs_unmixed], description: "How the tables were drawn, as in `draws`."}
                  probability_best: {$ref: "#/components/schemas/ByName", description: "How often each option is the best, ties shared."}
                  expected_loss: {$ref: "#/components/schemas/ByName", description: How far each option falls short of the best on average.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/predict:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    post:
      operationId: predict
      tags: [Asking]
      summary: Compute marginals for each row
      description: |
        Each row's cells are its evidence, except those of the named targets. In CSV a target `A` has the columns `A`
        (its most probable state) and `P(A=a)` for each state; then `mean(A)` if it has `values`; then with `interval`,
        `lower(A=a)` and `upper(A=a)` for each state.
      parameters:
        - {name: target, in: query, schema: {$ref: "#/components/schemas/Names"}, description: "The nodes to answer. Without it, all nodes, with every cell as evidence."}
        - {name: interval, in: query, schema: {type: number, format: double, exclusiveMinimum: 0, exclusiveMaximum: 1}, description: "Give each result credible `intervals` of this level. Each row then costs what a query with them does; on a dynamic model, 1,024 or more predictions."}
        - $ref: "#/components/parameters/Keep"
        - $ref: "#/components/parameters/Weight"
        - $ref: "#/components/parameters/Ignore"
        - $ref: "#/components/parameters/Sheet"
        - $ref: "#/components/parameters/Header"
        - $ref: "#/components/parameters/Sequence"
        - {name: smooth, in: query, schema: {type: boolean, default: false}, description: "On a dynamic model: give each step every cell of its sequence, the targets' too."}
        - $ref: "#/components/parameters/Unknown"
      requestBody: {$ref: "#/components/requestBodies/Rows"}
      responses:
        "200": {$ref: "#/components/responses/Results"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/impute:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    post:
      operationId: impute
      tags: [Asking]
      summary: Fill each row's gaps with their most probable joint states
      parameters:
        - $ref: "#/components/parameters/Keep"
        - $ref: "#/components/parameters/Weight"
        - $ref: "#/components/parameters/Ignore"
        - $ref: "#/components/parameters/Sheet"
        - $ref: "#/components/parameters/Header"
        - $ref: "#/components/parameters/Sequence"
        - $ref: "#/components/parameters/Unknown"
      requestBody: {$ref: "#/components/requestBodies/Rows"}
      responses:
        "200": {$ref: "#/components/responses/Results"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/score:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    post:
      operationId: score
      tags: [Asking]
      summary: Compute the log-likelihood of rows
      description: Gaps are summed out. CSV and NDJSON always hold each row's result, and no totals.
      parameters:
        - {name: per_row, in: query, schema: {type: boolean, default: false}, description: "Add `results`, with each row's unweighted log-likelihood."}
        - $ref: "#/components/parameters/Keep"
        - $ref: "#/components/parameters/Weight"
        - $ref: "#/components/parameters/Ignore"
        - $ref: "#/components/parameters/Sheet"
        - $ref: "#/components/parameters/Header"
        - $ref: "#/components/parameters/Sequence"
        - $ref: "#/components/parameters/Unknown"
      requestBody: {$ref: "#/components/requestBodies/Rows"}
      responses:
        "200":
          description: The totals.
          headers:
            Bayesd-Version: {$ref: "#/components/headers/Version"}
            ETag: {$ref: "#/components/headers/ETag"}
            Bayesd-Pending-Rows: {$ref: "#/components/headers/PendingRows"}
            Bayesd-Ignored-Columns: {$ref: "#/components/headers/IgnoredColumns"}
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Versioned"}]
                required: [log_likelihood, rows, impossible_rows, too_complex_rows, ignored_columns]
                unevaluatedProperties: false
                properties:
                  log_likelihood: {type: [number, "null"], format: double, description: "The weighted sum, or `null` if any row is impossible or too complex."}
                  rows: {type: integer}
                  impossible_rows: {type: integer}
                  too_complex_rows: {type: integer}
                  ignored_columns: {$ref: "#/components/schemas/Names"}
                  unknown_cells: {$ref: "#/components/schemas/UnknownCells"}
                  skipped_lines: {$ref: "#/components/schemas/SkippedLines"}
                  results: {type: array, items: {$ref: "#/components/schemas/RowResult"}}
            text/csv: {}
            application/x-ndjson: {}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/evaluate:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    post:
      operationId: evaluate
      tags: [Asking]
      summary: Measure how well a node is predicted in rows
      description: Predicts the target as `predict` does, and compares that with each row's own cell.
      parameters:
        - {name: target, in: query, required: true, schema: {type: string}}
        - $ref: "#/components/parameters/Weight"
        - $ref: "#/components/parameters/Ignore"
        - $ref: "#/components/parameters/Sheet"
        - $ref: "#/components/parameters/Header"
        - $ref: "#/components/parameters/Sequence"
        - $ref: "#/components/parameters/Unknown"
      requestBody: {$ref: "#/components/requestBodies/Rows"}
      responses:
        "200":
          description: The figures.
          headers:
            Bayesd-Version: {$ref: "#/components/headers/Version"}
            Bayesd-Pending-Rows: {$ref: "#/components/headers/PendingRows"}
            Bayesd-Ignored-Columns: {$ref: "#/components/headers/IgnoredColumns"}
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Versioned"}, {$ref: "#/components/schemas/Evaluation"}]
                required: [ignored_columns]
                unevaluatedProperties: false
                properties:
                  ignored_columns: {$ref: "#/components/schemas/Names"}
                  unknown_cells: {$ref: "#/components/schemas/UnknownCells"}
                  skipped_lines: {$ref: "#/components/schemas/SkippedLines"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/forecast:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    post:
      operationId: forecast
      tags: [Asking]
      summary: Compute marginals for the steps after each sequence's last
      description: For a dynamic model. Each forecast is given all cells of its sequence. Sequences come in order of appearance.
      parameters:
        - {name: target, in: query, schema: {$ref: "#/components/schemas/Names"}, description: "The nodes to answer. Without it, all."}
        - {name: steps, in: query, schema: {type: integer, minimum: 1, default: 1}}
        - $ref: "#/components/parameters/Weight"
        - $ref: "#/components/parameters/Ignore"
        - $ref: "#/components/parameters/Sheet"
        - $ref: "#/components/parameters/Header"
        - $ref: "#/components/parameters/Sequence"
        - $ref: "#/components/parameters/Unknown"
      requestBody: {$ref: "#/components/requestBodies/Rows"}
      responses:
        "200":
          description: The forecasts. CSV has the columns `sequence` and `step`, and then those of `predict`.
          headers:
            Bayesd-Version: {$ref: "#/components/headers/Version"}
            Bayesd-Pending-Rows: {$ref: "#/components/headers/PendingRows"}
            Bayesd-Ignored-Columns: {$ref: "#/components/headers/IgnoredColumns"}
            ETag: {$ref: "#/components/headers/ETag"}
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Versioned"}]
                required: [forecasts, ignored_columns]
                unevaluatedProperties: false
                properties:
                  ignored_columns: {$ref: "#/components/schemas/Names"}
                  unknown_cells: {$ref: "#/components/schemas/UnknownCells"}
                  skipped_lines: {$ref: "#/components/schemas/SkippedLines"}
                  forecasts:
                    type: array
                    items:
                      type: object
                      required: [step]
                      additionalProperties: false
                      properties:
                        sequence: {description: "The id, as the body has it. Absent without the parameter `sequence`."}
                        step: {type: integer, minimum: 1}
                        marginals: {$ref: "#/components/schemas/ByNodeAndState"}
                        means: {$ref: "#/components/schemas/Means"}
                        error: {type: string, enum: [impossible_evidence]}
            text/csv: {}
            application/x-ndjson: {}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/simulate:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    post:
      operationId: simulate
      tags: [Asking]
      summary: Draw rows from the predictive tables
      description: |
        The rows are streamed in the form that `Accept` asks for, and `samples` takes them back. Impossible evidence is
        refused, and rare evidence takes no longer than any other.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/Given"}]
              required: [rows]
              unevaluatedProperties: false
              properties:
                rows: {type: integer, minimum: 0}
                seed: {$ref: "#/components/schemas/Seed", description: "Without it, a random one."}
                sequences: {type: integer, minimum: 0, default: 1, description: "On a dynamic model: so many sequences of `rows` steps, told apart by a first column `sequence` that counts from 1."}
                hide: {type: number, format: double, minimum: 0, maximum: 1, default: 0, description: The probability with which each cell is left blank.}
            example: {rows: 10, seed: 1, hide: 0.5}
      responses:
        "200":
          description: The rows.
          headers:
            Bayesd-Version: {$ref: "#/components/headers/Version"}
            ETag: {$ref: "#/components/headers/ETag"}
            Bayesd-Pending-Rows: {$ref: "#/components/headers/PendingRows"}
          content:
            application/json:
              schema:
                type: array
                items: {type: object, additionalProperties: {type: [string, integer, "null"]}}
            text/csv: {}
            application/x-ndjson: {}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{name}/draws:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/MinVersion"
    post:
      operationId: drawTables
      tags: [Asking]
      summary: Draw tables from the posterior
      description: As Thompson sampling needs. A table that does not learn is the same in every draw.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                count: {type: integer, minimum: 1, default: 1}
                seed: {$ref: "#/components/schemas/Seed", description: "Without it, a random one."}
                nodes: {$ref: "#/components/schemas/Names", description: "Without any, all."}
            example: {count: 3, seed: 1, nodes: [Rain]}
      responses:
        "200":
          description: The draws.
          headers:
            Bayesd-Version: {$ref: "#/components/headers/Version"}
            ETag: {$ref: "#/components/headers/ETag"}
            Bayesd-Pending-Rows: {$ref: "#/components/headers/PendingRows"}
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Versioned"}]
                required: [draws]
                unevaluatedProperties: false
                properties:
                  interval_method: {$ref: "#/components/schemas/SamplingMethod"}
                  draws:
                    type: array
                    items: {type: object, additionalProperties: {$ref: "#/components/schemas/Table"}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/limits:
    get:
      operationId: listLimits
      tags: [Server]
      summary: List this server's limits
      description: "Each flag is also an environment variable: `--max-nodes` is `BAYESD_MAX_NODES`."
      responses:
        "200":
          description: The limits, by name. Sizes are in bytes.
          content:
            application/json:
              schema:
                type: object
                required: [limits]
                additionalProperties: false
                properties:
                  limits:
                    type: object
                    additionalProperties:
                      type: object
                      required: [value, description]
                      additionalProperties: false
                      properties:
                        value: {type: integer}
                        flag: {type: string, description: Absent for the few limits that cannot be changed.}
                        description: {type: string}
        default: {$ref: "#/components/responses/Problem"}

  /healthz:
    get:
      operationId: health
      tags: [Server]
      summary: Check that the process answers
      security: []
      responses:
        "200":
          description: It does.
          content:
            application/json:
              schema:
                type: object
                required: [status]
                additionalProperties: false
                properties:
                  status: {const: ok}
        default: {$ref: "#/components/responses/Problem"}

  /readyz:
    get:
      operationId: readiness
      tags: [Server]
      summary: Check that the server can take requests
      description: |
        While the database is away the server stays ready, since reads go on from memory; changes get `unavailable`. A
        server that is shutting down is `unavailable` itself.
      security: []
      responses:
        "200":
          description: The models are loaded.
          content:
            application/json:
              schema:
                type: object
                required: [status, database]
                additionalProperties: false
                properties:
                  status: {const: ready}
                  database: {type: string, enum: [ok, unavailable]}
        default: {$ref: "#/components/responses/Problem"}

  /metrics:
    get:
      operationId: metrics
      tags: [Server]
      summary: Read the Prometheus metrics
      description: |
        Either token will do. `route` is a pattern, never a path, and a deleted model's series end. Counters count what
        this server has done since it started.

        Each batch's rows are scored, gaps summed out, under the tables as they stood before it. `bayesd_log_loss_total` sums
        −log P(row) and `bayesd_scored_rows_total` the weights; rows of probability zero go to
        `bayesd_impossible_rows_total` instead. The ratio of the first two rates rises when the world drifts away from
        the model.
      responses:
        "200":
          description: The metrics, each with a line of help.
          content:
            text/plain: {}
        default: {$ref: "#/components/responses/Problem"}

  /openapi.yaml:
    get:
      operationId: describe
      tags: [Server]
      summary: Read this description
      security: []
      responses:
        "200":
          description: OpenAPI 3.1.
          content:
            application/yaml: {}
        default: {$ref: "#/components/responses/Problem"}

  /:
    get:
      operationId: console
      tags: [Server]
      summary: Open the console
      description: A web page that is a client of this interface. Its files are under `/assets/`.
      security: []
      responses:
        "200":
          description: The page.
          content:
            text/html: {}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: "The value of `BAYESD_TOKEN` or `BAYESD_READ_TOKEN`, if the server has either."

  parameters:
    Name: {name: name, in: path, required: true, schema: {$ref: "#/components/schemas/ModelName"}}
    MinVersion:
      name: Bayesd-Min-Version
      in: header
      schema: {type: integer, minimum: 0}
      description: "Answer from this version or a later one. If it has not reached this replica within 5 s, the answer is `unavailable`."
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      schema: {type: string, pattern: "^[ -~]{1,255}$"}
      description: |
        A repeat within 24 hours, with the same method, path, query and decompressed body, changes nothing. It gets the
        first request's answer, even if the model has since changed or gone, or `in_progress` while that runs. The same
        key with another request is `key_reused`. A failed request does not use up its key. `"k1"` and `k1` are one key.

        A request that starts a job uses up its key when it is answered. If it never is, a repeat on any replica waits for
        the same job, or starts another if that one has failed.
    IfMatch:
      name: If-Match
      in: header
      schema: {type: string}
      example: '"3"'
      description: |
        Make the change only on one of these versions, as `ETag` gives them, or with `*` on any. Otherwise the answer is
        `precondition_failed`. It is about the model that would change: for a copy or a search, the one to replace. A fit
        checks it when it is asked for. A weak tag matches no version.
    Replace: {name: replace, in: query, schema: {type: boolean}, description: "Take the place of a model of this name, if there is one, in one step: no request finds it absent, and its version goes on."}
    KeepRows: {name: keep_rows, in: query, schema: {type: boolean}, description: "Give the model `keep_rows`."}
    Prefer:
      name: Prefer
      in: header
      schema: {type: string}
      example: wait=60
      description: "`wait=N` waits up to N seconds for the job, and `respond-async` not at all."
    Weight: {name: weight, in: query, schema: {type: string}, description: "The column that holds each row's weight, a finite number ≥ 0."}
    Ignore: {name: ignore, in: query, schema: {$ref: "#/components/schemas/Names"}, description: Columns to skip.}
    Sheet: {name: sheet, in: query, schema: {type: string}, description: The sheet of an xlsx body.}
    Sequence: {name: sequence, in: query, schema: {type: string}, description: "On a dynamic model: the column that tells sequences apart. Their rows may be interleaved. Without it the body is one sequence."}
    Continues: {name: continues, in: query, schema: {type: boolean, default: false}, description: "Each sequence's first row was learned before, and serves only as the step before. It must show every node that a `previous` names."}
    Header:
      name: header
      in: query
      schema: {type: boolean}
      description: Whether a CSV or xlsx body has a header. Without one, the columns are `V1`, `V2`, ...
    Unknown: {name: unknown, in: query, schema: {type: string, enum: [missing]}, description: "Read a cell that matches no state as missing, and not as an error."}
    Keep: {name: keep, in: query, schema: {$ref: "#/components/schemas/Names"}, description: "Columns to carry through to each row's result, such as an id."}

  headers:
    Version: {required: true, schema: {type: integer}, description: The version of the model that the answer comes from.}
    ETag: {required: true, schema: {type: string}, description: "That version in double quotes, for `If-Match`."}
    PendingRows: {required: true, schema: {type: integer}, description: The model's incomplete rows that no fit has taken in yet.}
    Location: {schema: {type: string}, description: The path of the model or job.}
    Repeated: {schema: {type: boolean}, description: "`true` on the stored answer that a repeated `Idempotency-Key` gets."}
    IgnoredColumns:
      schema: {type: string}
      description: |
        The columns that were skipped, if there are any: percent-encoded, with commas between them. Past 1 KB the list
        ends with `+N` for the N that are left out.

  requestBodies:
    Rows:
      required: true
      description: Rows, as the introduction describes them.
      content:
        text/csv:
          example: |
            Cloudy,Sprinkler,Rain,WetGrass
            true,false,true,true
            false,true,false,true
        text/tab-separated-values: {}
        application/json:
          schema:
            oneOf:
              - type: array
                items: {type: object}
              - type: object
                required: [columns, data]
                properties:
                  columns: {type: array}
                  index: {type: array}
                  data: {type: array, items: {type: array}}
        application/x-ndjson: {}
        application/vnd.apache.parquet: {}
        application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {}

  responses:
    Problem:
      description: |
        A failure, which has changed nothing. Only after `unavailable` or a broken connection may a change have happened
        all the same; repeat the request with its `Idempotency-Key` to settle that.

        | status | code |
        |---|---|
        | 400 | `malformed`: not parseable, or cut off |
        | 401 | `unauthorized` |
        | 403 | `forbidden`: the read token, a foreign `Host` or another origin |
        | 404, 405, 406 | `not_found`, `method_not_allowed`, `not_acceptable` |
        | 409 | `conflict`: the name is taken, a count would be negative, an edit would lose what was learned, or the model changed under a batch; `in_progress` |
        | 412 | `precondition_failed`: `If-Match` names another version |
        | 413 | `too_large`: past a limit that `GET /v1/limits` states |
        | 415 | `unsupported_media_type` |
        | 422 | `invalid`, `unknown_node`, `unknown_state`, `impossible_evidence`, `too_complex`, `key_reused` |
        | 429, 503 | `busy`, `unavailable` |
        | 500 | `internal` |
      headers:
        Retry-After: {schema: {type: integer}, description: "Seconds, with `busy`, `unavailable` and `in_progress`."}
      content:
        application/problem+json:
          schema:
            allOf: [{$ref: "#/components/schemas/Failure"}]
            description: RFC 9457.
            required: [type, title, status]
            unevaluatedProperties: false
            properties:
              type: {type: string, description: "`urn:bayesd:problem:` and the code."}
              title: {type: string}
              status: {type: integer}
    ModelAnswer:
      description: The model.
      headers:
        Bayesd-Version: {$ref: "#/components/headers/Version"}
        ETag: {$ref: "#/components/headers/ETag"}
        Bayesd-Pending-Rows: {$ref: "#/components/headers/PendingRows"}
      content:
        application/json:
          schema: {allOf: [{$ref: "#/components/schemas/Model"}], required: [name, version, rows, pending_rows]}
    Created:
      description: The new model.
      headers:
        Bayesd-Version: {$ref: "#/components/headers/Version"}
        ETag: {$ref: "#/components/headers/ETag"}
        Bayesd-Pending-Rows: {$ref: "#/components/headers/PendingRows"}
        Location: {$ref: "#/components/headers/Location"}
        Bayesd-Repeated: {$ref: "#/components/headers/Repeated"}
      content:
        application/json:
          schema: {allOf: [{$ref: "#/components/schemas/Model"}], required: [name, version, rows, pending_rows]}
    ReceiptAnswer:
      description: The rows are committed.
      headers:
        Bayesd-Version: {$ref: "#/components/headers/Version"}
        ETag: {$ref: "#/components/headers/ETag"}
        Bayesd-Pending-Rows: {$ref: "#/components/headers/PendingRows"}
        Bayesd-Ignored-Columns: {$ref: "#/components/headers/IgnoredColumns"}
        Bayesd-Repeated: {$ref: "#/components/headers/Repeated"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Receipt"}
    Results:
      description: |
        A result for each row, in order and streamed. NDJSON has one a line. CSV has the kept columns, the answer's
        columns, and always an `error` column.
      headers:
        Bayesd-Version: {$ref: "#/components/headers/Version"}
        ETag: {$ref: "#/components/headers/ETag"}
        Bayesd-Pending-Rows: {$ref: "#/components/headers/PendingRows"}
        Bayesd-Ignored-Columns: {$ref: "#/components/headers/IgnoredColumns"}
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Versioned"}]
            required: [results, ignored_columns]
            unevaluatedProperties: false
            properties:
              ignored_columns: {$ref: "#/components/schemas/Names"}
              unknown_cells: {$ref: "#/components/schemas/UnknownCells"}
              skipped_lines: {$ref: "#/components/schemas/SkippedLines"}
              results: {type: array, items: {$ref: "#/components/schemas/RowResult"}}
        text/csv: {}
        application/x-ndjson: {}
    JobAnswer:
      description: The job.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Job"}
    JobDone:
      description: "The job is done. The request waits 25 s for that, or as `Prefer` says. A job that fails meanwhile gives its error."
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Job"}
    JobAccepted:
      description: The job is not done.
      headers:
        Location: {$ref: "#/components/headers/Location"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Job"}

  schemas:
    ModelName: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$"}
    Names: {type: array, items: {type: string}}
    Row: {type: array, items: {type: number, format: double}}
    Table:
      type: array
      description: A row per configuration of the parents, the last parent changing fastest, and in it a number per state.
      items: {$ref: "#/components/schemas/Row"}
    Level: {type: number, format: double, exclusiveMinimum: 0, exclusiveMaximum: 1, examples: [0.95]}
    Seed: {type: integer, format: int64, minimum: 0, description: The same seed gives the same answer on any number of cores.}
    States: {type: object, description: A state by node., additionalProperties: {type: string}}
    ByName: {type: object, additionalProperties: {type: number, format: double}}
    ByNodeAndState:
      type: object
      additionalProperties: {type: object, additionalProperties: {type: number, format: double}}

    Versioned:
      type: object
      required: [version, pending_rows]
      properties:
        version: {type: integer, minimum: 1}
        pending_rows: {type: integer, description: The model's incomplete rows that no fit has taken in yet.}
        fit: {$ref: "#/components/schemas/FitStatus"}
    FitStatus:
      type: object
      description: |
        The fit behind a model with incomplete rows. Its tables are a point estimate that assumes that values are missing
        at random.
      required: [version, converged, stale]
      additionalProperties: false
      properties:
        version: {type: integer, description: The version at which the fit was recorded.}
        converged: {type: boolean}
        stale: {type: boolean, description: The model has changed since the fit took its rows.}

    Model:
      type: object
      description: |
        A definition. `version`, `rows`, `pending_rows` and `fit` are ignored on the way in, unless `format_version` and
        `data` make it a backup. Here and in a patch, a list of one name or number may be given as that item alone.
      required: [nodes]
      additionalProperties: false
      properties:
        name: {$ref: "#/components/schemas/ModelName"}
        title: {type: string}
        description: {type: string}
        keep_rows: {type: boolean, description: "Keep the complete rows too, as states, so that a node can gain a parent later. It cannot be changed."}
        prior: {$ref: "#/components/schemas/Prior", description: "Of nodes with neither a prior nor a table. The default is `{\"alpha\": 1}`."}
        strength: {type: number, format: double, minimum: 0, description: Of tables without their own.}
        ignore: {$ref: "#/components/schemas/Names", description: "Columns that every route that takes rows skips, as `?ignore=` does."}
        nodes:
          type: array
          description: In any order.
          minItems: 1
          items: {$ref: "#/components/schemas/Node"}
        version: {type: integer}
        rows: {type: number, format: double, description: The total weight learned.}
        pending_rows: {type: integer}
        fit: {$ref: "#/components/schemas/FitStatus"}
        format_version: {type: integer, minimum: 1, description: Of a backup. Every later release reads it.}
        data: {$ref: "#/components/schemas/BackupData"}
    Node:
      allOf: [{$ref: "#/components/schemas/NodeFields"}]
      unevaluatedProperties: false
    NodePatch:
      allOf: [{$ref: "#/components/schemas/NodeFields"}]
      description: |
        What it leaves out stays as it is, and `kind` cannot change. `states` lists all that the node has after
        `rename_states`, and any new ones, in any order. An empty `cuts`, `values` or `position` takes them away. A prior
        replaces a table with its `strength` and `fixed`, and a table replaces a prior. A `strength` without `fixed`
        releases a fixed table.
      unevaluatedProperties: false
      properties:
        rename_states:
          type: object
          description: The new name by the old. States that come to have one name merge at the earliest of their places.
          additionalProperties: {type: string}
        carry:
          type: number
          format: double
          minimum: 0
          description: |
            For a node that gains a parent in a model without `keep_rows` or incomplete rows: its counts go, and its
            present predictive table, repeated, becomes its given table with this strength.
    NodeFields:
      type: object
      description: |
        A node has at most one of `prior`, `table`, `noisy_or` and `noisy_max`. Its Dirichlet pseudo-counts are:

        | on the node | pseudo-counts |
        |---|---|
        | `prior` | as that says |
        | a table and `strength` | `strength` × the table |
        | a table and `fixed` | none: the table stays as given. Its counts are still kept |
        | a table alone | by the model's `strength`. Without one it answers queries as given, and the model refuses rows |
        | none of these | the model's `prior` |

        A row with neither prior nor data predicts uniformly, but a given row of strength 0 answers as given until it
        has data.
      required: [name]
      properties:
        name: {type: string, minLength: 1}
        title: {type: string}
        description: {type: string}
        position: {$ref: "#/components/schemas/Row", description: "`[x, y]` of its centre in a drawing, y growing downwards."}
        kind:
          type: string
          enum: [chance, decision, utility]
          description: |
            `chance` if absent. A decision has states but no table or prior; its parents are known when it is taken. A
            utility node has `utilities`, and no states or children. A model lists its utility nodes last.
        utilities: {$ref: "#/components/schemas/Row", description: "One number per configuration of a utility node's parents, the last changing fastest. The utilities of all nodes add up."}
        states: {$ref: "#/components/schemas/Names", description: "Distinct, not empty, and at most 65,000. Required, except of a utility node."}
        parents: {$ref: "#/components/schemas/Names"}
        previous: {$ref: "#/components/schemas/Names", description: "Parents in the step before, which come before `parents` in its table. `tables` lists one as `Name@-1`."}
        initial:
          type: object
          description: "With `previous`: the prior of its table at a sequence's first step, over `parents` alone, which is called `Name@0`. By default the model's."
          additionalProperties: false
          properties:
            prior: {$ref: "#/components/schemas/Prior"}
            table: {$ref: "#/components/schemas/Table"}
            noisy_or: {type: object, description: As on a node.}
            noisy_max: {type: object, description: As on a node.}
            strength: {anyOf: [{type: number, format: double, minimum: 0}, {$ref: "#/components/schemas/Row"}]}
            fixed: {type: boolean}
        latent: {type: boolean, description: Data is not expected to hold this node.}
        cuts: {$ref: "#/components/schemas/Row", description: "Rising, and one fewer than the states. A number in data or evidence falls into its bin, each bin including its lower end."}
        values: {$ref: "#/components/schemas/Row", description: "The number that each state stands for. Answers about the node then have its mean."}
        prior: {$ref: "#/components/schemas/Prior"}
        table: {$ref: "#/components/schemas/Table", description: "A row that sums to 1 within 0.005 per state (at most 0.02) is rescaled. Any other is refused."}
        noisy_or:
          type: object
          description: "A short form of the table of a two-state node: each cause that is present brings `state` about on its own. It is stored as a `table`."
          required: [state, causes]
          additionalProperties: false
          properties:
            state: {type: string}
            leak: {type: number, format: double, description: "The probability of `state` without any cause."}
            causes: {$ref: "#/components/schemas/ByNodeAndState", description: "By parent and its state: the probability that it brings `state` about."}
        noisy_max:
          type: object
          description: "The same for states that run from absent to strongest: each cause and the leak draw a state, and the strongest wins."
          required: [causes]
          additionalProperties: false
          properties:
            leak: {$ref: "#/components/schemas/Row"}
            causes:
              type: object
              description: "By parent and its state: a distribution over the node's states. Other states have no effect."
              additionalProperties: {type: object, additionalProperties: {$ref: "#/components/schemas/Row"}}
        strength:
          description: "How many observations each row of the table is worth: one number, or one per row."
          anyOf: [{type: number, format: double, minimum: 0}, {$ref: "#/components/schemas/Row"}]
        fixed: {type: boolean, description: Data does not move the table.}
    Prior:
      type: object
      description: Exactly one of `alpha`, `bdeu` and `learned`.
      minProperties: 1
      maxProperties: 2
      additionalProperties: false
      properties:
        alpha:
          description: "The pseudo-count of every cell, or one row or a whole table of them. 0 is maximum likelihood."
          anyOf: [{type: number, format: double, minimum: 0}, {$ref: "#/components/schemas/Row"}, {$ref: "#/components/schemas/Table"}]
        bdeu: {type: number, format: double, minimum: 0, description: "An equivalent sample size, shared evenly among the table's cells."}
        learned:
          type: boolean
          enum: [true]
          description: >-
            The counts choose the prior: each row's is centred on what other rows say of it. `tables` shows it as
            `alpha`, which may lag behind the counts by a hundredth of the rows.
        tuning: {$ref: "#/components/schemas/Tuning"}
    Tuning:
      type: object
      description: >-
        Beside `learned`, on a node of 1 to 4 parents and at most 2,097,152 cells: how its smoothed counts are weighed so
        that it predicts one parent, the class. A search with `target` writes it. It follows changes of states and of the
        parents' order, and is dropped when the node gains or loses a parent, or the model becomes dynamic.
      required: [levels]
      additionalProperties: false
      properties:
        ordered: {type: boolean, description: Neighbouring states of the node are alike.}
        levels:
          type: array
          description: One for each parent, the class first. Each backs off to those before it.
          items:
            type: object
            additionalProperties: false
            properties:
              parent: {type: integer, minimum: 0, description: "Its place among the node's parents."}
              ordered: {type: boolean}
              exponent: {type: number, format: double, description: "Of what the node says of the class, given the parents so far."}
        offsets: {$ref: "#/components/schemas/Table", description: "Added to the logarithms of the table, as far as the counts agree with `ratios`."}
        ratios: {$ref: "#/components/schemas/Table", description: "What the counts said of the class when the offsets were fitted."}
        rigidity: {type: number, format: double, minimum: 0, description: "The table's free cells over its fitted parameters. More narrows intervals."}
        rows: {type: number, format: double, minimum: 0, description: The weight of the rows that it was fitted to.}
    Patch:
      type: object
      additionalProperties: false
      properties:
        title: {type: string}
        description: {type: string}
        prior: {$ref: "#/components/schemas/Prior"}
        strength: {type: number, format: double, minimum: 0}
        ignore: {$ref: "#/components/schemas/Names", description: "The whole list. Without it, a name that a node takes leaves the list."}
        name: {type: string, description: Only as the model has it.}
        keep_rows: {type: boolean, description: Only as the model has it.}
        remove: {$ref: "#/components/schemas/Names", description: "Nodes, which also leave their children's parents."}
        rename: {type: object, description: "The new name of a node by the old. All happen at once.", additionalProperties: {type: string}}
        add: {type: array, items: {$ref: "#/components/schemas/Node"}}
        nodes: {type: array, description: "Each by its `name` after the rest.", items: {$ref: "#/components/schemas/NodePatch"}}
    BackupData:
      type: object
      description: What a backup holds beyond the definition. Send it back as it was exported.
      required: [complete_weight, faded, fit_due, incomplete_weights, nodes]
      additionalProperties: false
      properties:
        complete_weight: {type: number, format: double, description: "Of the complete rows. Each node's `counts` sum to it."}
        uneven: {type: boolean, description: "An added node, a `carry` or rounding in retractions has left a table whose total is not `complete_weight`."}
        faded: {type: boolean, description: Retractions need weights.}
        fit_due: {type: boolean, description: A background fit is to run.}
        incomplete_weights: {$ref: "#/components/schemas/Row", description: One per distinct incomplete row.}
        prior_lag:
          type: object
          description: The counts that learned priors rest on, in the cells where they lag behind.
          additionalProperties: false
          required: [drift, cells, counts]
          properties:
            drift: {type: number, format: double, description: "The weight added, retracted or faded away since."}
            cells: {type: array, items: {type: integer}, description: "Numbered from 0 through all tables, in order."}
            counts: {$ref: "#/components/schemas/Row"}
        incomplete_steps:
          type: array
          description: "Of a dynamic model: the steps of each incomplete sequence. In `incomplete_states` each has one more, the step before."
          items: {type: integer}
        kept_weights: {$ref: "#/components/schemas/Row", description: "With `keep_rows`, one per distinct kept row."}
        kept_steps: {type: array, items: {type: integer}, description: "Of a dynamic model: the steps of each kept sequence, as in `incomplete_steps`."}
        rounding:
          type: object
          description: What lets a retraction tell a rounding residue from a light row.
          additionalProperties: false
          required: [lightest]
          properties:
            lightest: {type: number, format: double, description: The weight of the lightest row.}
            slack: {type: number, format: double, description: What retractions may have left in a count.}
            cells: {type: array, items: {type: integer}, description: "Numbered as in `prior_lag`."}
            lost: {$ref: "#/components/schemas/Row", description: What sums have rounded away in those cells.}
        fitted_weights: {$ref: "#/components/schemas/Row", description: "The weights of the incomplete rows in the fit, if rows have come or gone since. One that only the fit still has weighs 0 in `incomplete_weights`."}
        nodes:
          type: array
          items:
            type: object
            required: [name, counts, incomplete_states]
            additionalProperties: false
            properties:
              name: {type: string}
              counts: {$ref: "#/components/schemas/Table", description: Of the complete rows.}
              expected_counts: {$ref: "#/components/schemas/Table", description: Of the fit.}
              incomplete_states:
                type: array
                description: "The index of the node's state in each incomplete row, or `null`."
                items: {type: [integer, "null"]}
              kept_states:
                type: array
                description: "The same for each kept row: `null` if it is older than the node."
                items: {type: [integer, "null"]}

    SamplingMethod:
      type: string
      enum: [exact, gibbs, gibbs_unmixed]
      description: How the posterior over the tables was found. `gibbs_unmixed` says that the sampler's chains disagree.
    UnknownCells:
      type: object
      description: By node, the cells that `unknown=missing` took as gaps. Absent if there were none.
      additionalProperties: {type: integer, format: int64}
    SkippedLines:
      type: array
      description: The title and total lines that were not read as rows, counting from 1.
      items: {type: integer, format: int64}
    Receipt:
      allOf: [{$ref: "#/components/schemas/Versioned"}]
      description: "`version` includes these rows, and their fit if the answer waited for it."
      required: [rows, incomplete_rows, ignored_columns]
      unevaluatedProperties: false
      properties:
        rows: {type: integer, description: "Of this batch, unweighted."}
        incomplete_rows: {type: integer, description: "Of this batch, unweighted."}
        log_loss:
          type: [number, "null"]
          format: double
          description: |
            The weighted mean of −log P(row), gaps summed out, under the tables before this batch. `null` if a row was
            impossible or none had weight. A retraction has none.
        ignored_columns: {$ref: "#/components/schemas/Names"}
        unknown_cells: {$ref: "#/components/schemas/UnknownCells"}
        skipped_lines: {$ref: "#/components/schemas/SkippedLines"}
        added_states:
          type: object
          description: By node, the states that `unknown=add` appended. Absent if there were none.
          additionalProperties: {$ref: "#/components/schemas/Names"}
        job: {$ref: "#/components/schemas/Job"}
    TableReport:
      type: object
      required: [parents, states, counts, alpha, probabilities]
      additionalProperties: false
      properties:
        parents: {$ref: "#/components/schemas/Names"}
        states: {$ref: "#/components/schemas/Names"}
        counts: {$ref: "#/components/schemas/Table", description: EM's expected counts included.}
        alpha:
          description: "The prior, or `null` for a table that does not learn."
          anyOf: [{$ref: "#/components/schemas/Table"}, {type: "null"}]
        probabilities: {$ref: "#/components/schemas/Estimates"}
        lower: {$ref: "#/components/schemas/Estimates"}
        upper: {$ref: "#/components/schemas/Estimates"}
    Estimates:
      type: array
      description: "A table. A row is `null` where the estimate does not exist, as the `mle` of a row without data."
      items: {type: [array, "null"], items: {type: [number, "null"], format: double}}

    Given:
      type: object
      properties:
        evidence:
          type: object
          description: "By node: its state, or a list that means \"one of these\". `null` or any other gap means unobserved."
          additionalProperties:
            anyOf:
              - {type: [string, number, boolean, "null"]}
              - {type: array, minItems: 1, items: {type: [string, number, boolean]}}
        likelihood:
          type: object
          description: "Virtual evidence, by node: a finite number ≥ 0 for every state. It multiplies as given, in `log_evidence` and `log_probability` too."
          additionalProperties: {type: [object, "null"], additionalProperties: {type: number, format: double, minimum: 0}}
        do:
          type: object
          description: "By node: set it to this state and cut it from its parents, taking the arrows as causal. Such a node takes no other evidence."
          additionalProperties: {type: [string, number, boolean, "null"]}
    Means:
      type: object
      description: "The expected value of each target that has `values`."
      additionalProperties: {type: number, format: double}
    Intervals:
      type: object
      description: "By node and state: the lower and the upper end."
      additionalProperties:
        type: object
        additionalProperties: {type: array, minItems: 2, maxItems: 2, items: {type: [number, "null"], format: double}}
    Losses:
      type: object
      description: "Weighted means over the compared rows, and `null` without any."
      required: [accuracy, log_loss, brier]
      properties:
        accuracy: {type: [number, "null"], format: double, description: How often the most probable state is the true one.}
        log_loss: {type: [number, "null"], format: double, description: "−log P(true state), or `null` if one is 0."}
        brier: {type: [number, "null"], format: double, description: "The squared distance from the true state, summed over the states."}
        rmse: {type: [number, "null"], format: double, description: "With `values`: of the mean, against the cell's number or else its state's value."}
    Evaluation:
      allOf: [{$ref: "#/components/schemas/Losses"}]
      type: object
      required: [rows, unlabelled_rows, impossible_rows, auc, baseline, confusion, calibration]
      properties:
        rows: {type: integer, description: "Those that were compared, unweighted."}
        unlabelled_rows: {type: integer, description: Those without the target.}
        impossible_rows: {type: integer, description: Those whose other cells have probability 0.}
        auc:
          type: object
          description: "Of each state against the rest, a tie counting half, within 0.001. `null` unless both occur."
          additionalProperties: {type: [number, "null"], format: double}
        roc:
          type: object
          description: |
            The ROC curve of each state that has an `auc`, if there are at most 32 states: pairs of the rates of false and
            true positives, from [0, 0] to [1, 1]. Corners within 0.01 of the one before are left out.
          additionalProperties: {$ref: "#/components/schemas/Table"}
        baseline: {$ref: "#/components/schemas/Losses", description: "Of predicting the target's marginal, without evidence, for every row."}
        confusion: {$ref: "#/components/schemas/ByNodeAndState", description: "Weights by true state, then by most probable state. With more than 32 states, those of 0 are left out."}
        calibration:
          type: array
          description: The rows by the tenth in which their highest probability lies, without empty groups.
          items:
            type: object
            required: [probability, accuracy, rows]
            additionalProperties: false
            properties:
              probability: {type: [number, "null"], format: double, description: The mean of that probability.}
              accuracy: {type: [number, "null"], format: double}
              rows: {type: integer}
    RowResult:
      type: object
      description: "`marginals` from `predict`, `states` from `impute` or `log_likelihood` from `score`; or `error` in their place."
      additionalProperties: false
      properties:
        unknown: {$ref: "#/components/schemas/Names", description: "The nodes whose cells `unknown=missing` took as gaps. Absent if there were none."}
        keep: {type: object, description: "The cells of the columns in `keep`."}
        marginals: {$ref: "#/components/schemas/ByNodeAndState"}
        means: {$ref: "#/components/schemas/Means"}
        intervals: {$ref: "#/components/schemas/Intervals"}
        states: {$ref: "#/components/schemas/States"}
        log_likelihood: {type: number, format: double}
        error: {type: string, enum: [impossible_evidence, too_complex]}

    Job:
      type: object
      description: "A job whose server died ends as `failed`. The answer that starts a job also has its model's `version`, if there is one."
      required: [id, kind, state, progress, created_at]
      additionalProperties: false
      properties:
        id: {type: string}
        kind: {type: string, enum: [fit, structure]}
        model: {type: string}
        state: {type: string, enum: [queued, running, done, failed, cancelled]}
        progress: {type: number, format: double, minimum: 0, maximum: 1}
        created_at: {type: string, format: date-time}
        result:
          anyOf: [{$ref: "#/components/schemas/FitResult"}, {$ref: "#/components/schemas/StructureResult"}, {type: "null"}]
        error:
          anyOf: [{$ref: "#/components/schemas/Failure"}, {type: "null"}]
        version: {type: integer}
        pending_rows: {type: integer}
        fit: {$ref: "#/components/schemas/FitStatus"}
    FitResult:
      type: object
      description: |
        While the job runs there is only `log_likelihood` so far. An automatic fit that finds its work done by another
        has 0 iterations.
      required: [log_likelihood]
      additionalProperties: false
      properties:
        version: {type: integer, description: The version of the model that holds the fit.}
        iterations: {type: integer}
        converged: {type: boolean}
        log_likelihood:
          type: array
          description: "Of all rows, without the prior, before each iteration."
          items: {type: [number, "null"], format: double}
        final_log_likelihood: {type: [number, "null"], format: double, description: The same after the last iteration.}
    StructureResult:
      type: object
      required: [network, columns, algorithm, score, rows, ignored_columns]
      additionalProperties: false
      properties:
        network: {$ref: "#/components/schemas/Model", description: "A definition, which needs only a `name`."}
        columns:
          type: object
          description: What became of each column.
          additionalProperties:
            type: object
            required: [use]
            additionalProperties: false
            properties:
              use: {type: string, enum: [states, binned, skipped]}
              reason: {type: string, description: "Why it was skipped, or some of its cells were, or what looks like numbers was not binned."}
              missing_cells: {type: integer, description: "The cells of a used column that were taken as gaps, such as empty ones and `NA`. Absent if there are none."}
              unknown_cells: {type: integer, description: "Words among the numbers of a binned column, taken as gaps."}
              information: {type: number, format: double, description: "Its mutual information with `target`, in the rows that show both. The target's own is its entropy."}
        evaluation: {$ref: "#/components/schemas/Evaluation", description: "Of `target`, by cross-validation."}
        algorithm: {type: string}
        score: {type: [number, "null"], format: double}
        rows: {type: integer}
        ignored_columns: {$ref: "#/components/schemas/Names"}
        unknown_cells: {$ref: "#/components/schemas/UnknownCells"}
        skipped_lines: {$ref: "#/components/schemas/SkippedLines"}
        gaps: {type: string, description: "How rows with gaps were used, if there were any."}
        edge_probabilities: {$ref: "#/components/schemas/ByNodeAndState", description: "By parent, then child. Absent means 0."}
        chain_disagreement: {type: number, format: double, description: "After sampling: the widest gap between two chains' probabilities of an arrow."}
        model:
          allOf: [{$ref: "#/components/schemas/Versioned"}]
          description: "The model that `name` created."
          required: [name]
          unevaluatedProperties: false
          properties:
            name: {$ref: "#/components/schemas/ModelName"}
    Failure:
      type: object
      required: [code, detail]
      properties:
        code:
          type: string
          enum: [malformed, unauthorized, forbidden, not_found, method_not_allowed, not_acceptable, conflict, in_progress, precondition_failed,
                 too_large, unsupported_media_type, invalid, unknown_node, unknown_state, impossible_evidence, too_complex,
                 key_reused, busy, unavailable, internal]
        detail: {type: string, description: "What is wrong, where, and what would be right."}
        node: {type: string}
        column: {type: string}
        option: {type: string, description: "The parameter or field that would settle it, such as `case`, `header`, `charset` or `strength`."}
        row: {type: integer, description: Data rows count from 1.}
        line: {type: integer}
