library(RPostgreSQL)

db <- dbConnect(PostgreSQL(), host = Sys.getenv("PGHOST"), port = Sys.getenv("PGPORT"),
                user = Sys.getenv("PGUSER"), password = Sys.getenv("PGPASSWORD"),
                dbname = Sys.getenv("PGDATABASE"))
flowers <- transform(iris, Species = as.character(Species), Picked = as.Date("2001-02-03"))
stopifnot(dbWriteTable(db, "flowers", flowers, row.names = FALSE),
          dbExistsTable(db, "flowers"),
          identical(dbListTables(db), "flowers"),
          identical(dbListFields(db, "flowers"), names(flowers)))

sorted <- function(frame) frame[do.call(order, frame), ]
stopifnot(all.equal(sorted(dbReadTable(db, "flowers")), sorted(flowers), check.attributes = FALSE))

fetched <- dbGetQuery(db, 'SELECT * FROM flowers WHERE "Species" <> $1', list("setosa"))
model <- Sepal.Length ~ Petal.Length + Species
stopifnot(all.equal(coef(lm(model, fetched)), coef(lm(model, subset(flowers, Species != "setosa")))))

result <- dbSendQuery(db, 'SELECT "Species" FROM flowers')
stopifnot(dbColumnInfo(result)$nullOK, nrow(fetch(result, 10)) == 10, dbClearResult(result))

stopifnot(dbBegin(db), dbExecute(db, "DELETE FROM flowers") == 150, dbRollback(db),
          dbGetQuery(db, "SELECT count(*) FROM flowers")$count == 150,
          dbRemoveTable(db, "flowers"), dbDisconnect(db))
cat("passed\n")
