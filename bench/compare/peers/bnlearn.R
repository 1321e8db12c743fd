# Answers each line of JSON from bnlearn.py with another.
suppressMessages({
  library(bnlearn)
  library(data.table)
  library(jsonlite)
})

timed <- function(expression) {
  gc()
  began <- Sys.time()
  value <- expression
  list(seconds = as.numeric(Sys.time() - began, units = "secs"), value = value)
}

read_rows <- function(path) {
  rows <- fread(path, sep = ",", header = TRUE, colClasses = "character", stringsAsFactors = TRUE,
                na.strings = NULL, data.table = FALSE, showProgress = FALSE)
  # bnlearn refuses a column of one value.
  for (column in rows) if (nlevels(column) < 2) setattr(column, "levels", c(levels(column), "(unseen)"))
  rows
}

graph_of <- function(request) {
  graph <- empty.graph(names(request$states))
  parents <- lapply(request$parents, as.character)
  arcs(graph) <- cbind(from = unlist(parents, use.names = FALSE), to = rep(names(parents), lengths(parents)))
  graph
}

tasks <- list(
  learn = function(request) {
    graph <- graph_of(request)
    timed(bn.fit(graph, read_rows(request$csv), method = "bayes", iss = 1))["seconds"]
  },
  simulate = function(request) {
    tables <- sapply(names(request$states), simplify = FALSE, function(node) {
      axes <- request$states[c(node, rev(as.character(request$parents[[node]])))]
      array(as.numeric(request$tables[[node]]), unname(lengths(axes)), axes)
    })
    fitted <- custom.fit(graph_of(request), tables)
    path <- tempfile()
    on.exit(unlink(path))
    timed(fwrite(rbn(fitted, request$rows), path, showProgress = FALSE))["seconds"]
  },
  structure = function(request) {
    search <- list(hc = hc, tabu = tabu)[[request$algorithm]]
    found <- timed(search(read_rows(request$csv), score = "bic"))
    list(seconds = found$seconds, parents = lapply(found$value$nodes, function(node) I(node$parents)))
  }
)

input <- file("stdin", "r")
while (length(line <- readLines(input, 1, encoding = "UTF-8"))) {
  request <- fromJSON(line)
  setDTthreads(request$threads)
  cat(toJSON(suppressWarnings(tasks[[request$task]](request)), auto_unbox = TRUE, digits = NA), "\n", sep = "")
  flush(stdout())
}
