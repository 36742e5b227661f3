#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/callback.h"
#include "base/result.h"
#include "catalog/catalog.h"
#include "sql/result_column.h"
#include "sql/session.h"

namespace colonnade::sql {

struct Expr;
struct Query;

// A session's way to sequences, which are named as in nextval. Safe from any thread.
class Sequences {
 public:
  virtual ~Sequences() = default;

  // Gives all the values or none. If too few are at hand, it sends for more and fails with
  // kSerializationFailure; a caller that can wait then tries again once is_short() is over.
  virtual Status Next(std::string_view name, std::span<int64_t> values) = 0;
  // Sends for what is lacking of so many values.
  virtual Status Order(std::string_view name, size_t count) = 0;
  virtual Status Set(std::string_view name, int64_t value, bool is_called) = 0;
  virtual Result<int64_t> Current(std::string_view name) = 0;
  virtual Result<int64_t> Last() = 0;

  // Whether the statement draws values. It then takes its rows in order, on one thread.
  virtual bool is_drawing() const = 0;
  virtual bool is_short() const = 0;
  // `resume` is called once, on any thread.
  virtual void WhenStocked(Job resume) = 0;
};

// Whether the error is one after which to wait and try again.
inline bool IsShortage(const Error& error, const Session& session) {
  return session.sequences != nullptr && error.code() == sqlstate::kSerializationFailure;
}

Result<const catalog::Object*> ResolveSequence(std::string_view name,
                                               const catalog::Catalog& catalog,
                                               const Session& session);

// Of a sequence that is read as a table.
std::vector<ResultColumn> SequenceColumns();

// How many calls of nextval name each sequence. An empty name counts those that compute theirs.
using Draws = std::map<std::string, size_t>;
void CountDraws(const Expr& expr, Draws& draws);
void CountDraws(const Query& query, Draws& draws);

}  // namespace colonnade::sql
