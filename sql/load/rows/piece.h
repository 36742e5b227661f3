#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/load/load.h"
#include "sql/load/rows/parsed_rows.h"

namespace colonnade::sql::load {

// A part of a file that one thread can read by itself.
class Piece {
 public:
  using Take = std::function<Status(ParsedRows)>;

  virtual ~Piece() = default;

  // About what reading it needs.
  virtual size_t memory_bytes() const = 0;
  // An error of its own means that the file is unreadable, and not just a row.
  virtual Status Read(const Take& take) const = 0;
  // A position of ParsedRows in words: "line 12".
  virtual std::string Locate(uint32_t position) const = 0;
  // The text of the records at these rising positions, if the format has one.
  virtual std::vector<std::string_view> RecordsAt(std::span<const uint32_t> positions) const {
    return std::vector<std::string_view>(positions.size());
  }
};

// What a format has to do: to cut a file into pieces. It outlives them. Event loop only.
class PieceSource {
 public:
  virtual ~PieceSource() = default;

  // For each column that the pieces give, its position in the table.
  virtual const std::vector<size_t>& columns() const = 0;
  // Null at the end.
  virtual Task<Result<std::unique_ptr<Piece>>> Next() = 0;
};

// Reads pieces on the compute pool, a few at a time, and passes their checked rows to the sink.
// Their outcomes are counted in the file's order, so the error is always the same one.
// With a partition, a row outside it is a bad one.
Task<Result<LoadSummary>> LoadPieces(const LoadContext& context, const catalog::Table& table,
                                     uint64_t max_errors, PieceSource& pieces, RowSink& sink,
                                     const catalog::Partition* partition = nullptr);

}  // namespace colonnade::sql::load
