#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

// Expressions and queries as written. Nodes live in an Arena. A `position` is an Error's, and a
// `depth` is the height of the tree below, which the parser holds under kMaxDepth.
namespace colonnade::sql::ast {

template <typename T>
using List = std::span<const T>;

struct Expr;
struct Query;
struct Write;
using ExprList = List<const Expr*>;

struct Name {
  bool empty() const { return text.empty(); }

  std::string_view text;  // Folded to lower case unless it was quoted.
  uint32_t position = 0;
};

// `name`, `schema.name` or `database.schema.name`.
struct QualifiedName {
  std::string_view database;
  std::string_view schema;
  std::string_view name;
  uint32_t position = 0;
  bool only = false;  // Written with ONLY, which leaves out a table's partitions.
};

struct TypeName {
  std::string_view name;  // The standard's spellings are replaced: `double precision` is "float8".
  List<int32_t> modifiers;
  std::string_view first_field;  // Of `interval day to second`. Both are set, or neither.
  std::string_view last_field;
  bool array = false;
  uint32_t position = 0;
};

struct SortItem {
  const Expr* expr = nullptr;
  bool descending = false;
  bool nulls_first = false;
};

struct FrameBound {
  enum class Kind : uint8_t {
    kUnboundedPreceding,
    kPreceding,
    kCurrentRow,
    kFollowing,
    kUnboundedFollowing,
  };

  Kind kind = Kind::kCurrentRow;
  const Expr* offset = nullptr;
};

struct Frame {
  enum class Unit : uint8_t { kRows, kRange, kGroups };
  enum class Exclusion : uint8_t { kNoOthers, kCurrentRow, kGroup, kTies };

  Unit unit = Unit::kRange;
  FrameBound start{FrameBound::Kind::kUnboundedPreceding};
  FrameBound end;
  Exclusion exclusion = Exclusion::kNoOthers;
};

struct Window {
  Name name;                    // In a WINDOW clause.
  Name base;                    // The named window that this one builds on,
  bool is_base_itself = false;  // or simply is, as in `OVER w`.
  ExprList partition_by;
  List<SortItem> order_by;
  std::optional<Frame> frame;
  uint32_t position = 0;
};

// What a call has besides its name and arguments.
struct Call {
  std::string_view schema;
  List<Name> argument_names;  // Of the last arguments, written `name => value`.
  bool star = false;
  bool distinct = false;
  bool within_group = false;
  List<SortItem> order_by;
  const Expr* filter = nullptr;
  const Window* over = nullptr;
};

struct Expr {
  enum class Kind : uint8_t {
    kNull,
    kBoolean,    // `text` is "true" or "false".
    kNumber,     // `text`, with its sign.
    kString,     // `text`.
    kParameter,  // `text` is the digits.
    kDefault,
    kColumn,    // `text`, of `relation` if that is set.
    kStar,      // Of `relation` if that is set.
    kOperator,  // `text`, with one or two `args`.
    kAnd,       // Any number of `args`.
    kOr,
    kNot,
    kIs,  // `text` is "null", "true", "false" or "unknown".
    kIsDistinct,
    kBetween,
    kBetweenSymmetric,
    kIn,   // The first of `args` among the others.
    kAny,  // args[0] `text` ANY (`query`, or the array args[1]). Also IN with a subquery.
    kAll,
    kSubquery,
    kExists,
    kArraySubquery,
    kCase,  // `args`: the operand or null, each condition and its result, the ELSE or null.
    kCast,  // To `type`.
    kTryCast,
    kCall,  // `text`, `args` and `call`. Special syntax, such as AT TIME ZONE, becomes a call.
    kCoalesce,
    kNullIf,
    kGreatest,
    kLeast,
    kGrouping,
    kArray,
    kRow,        // `text` is set if it is written with ROW.
    kSubscript,  // args[0][args[1]].
    kSlice,      // args[0][args[1]:args[2]]. A bound may be null.
    kField,      // (args[0]).text, where an empty `text` is `*`.
    kCollate,    // args[0] COLLATE `text`.
    kRollup,     // These three stand only in GROUP BY.
    kCube,
    kGroupingSets,
  };

  bool is(Kind other) const { return kind == other; }

  Kind kind = Kind::kNull;
  bool negated = false;  // IS NOT, NOT BETWEEN, NOT IN.
  uint16_t depth = 1;
  uint32_t position = 0;
  std::string_view text;
  ExprList args;
  const QualifiedName* relation = nullptr;
  const TypeName* type = nullptr;
  const Call* call = nullptr;
  const Query* query = nullptr;
};

struct TableSample {
  Name method;
  const Expr* percent = nullptr;
  const Expr* seed = nullptr;
};

struct FromItem {
  enum class Kind : uint8_t { kTable, kSubquery, kFunctions, kJoin };
  enum class JoinKind : uint8_t { kInner, kLeft, kRight, kFull };

  Kind kind = Kind::kTable;
  uint16_t depth = 1;
  uint32_t position = 0;
  Name alias;
  List<Name> column_aliases;
  bool lateral = false;

  QualifiedName table;
  const Expr* as_of = nullptr;  // A version, or a time if `as_of_time`.
  bool as_of_time = false;
  const TableSample* sample = nullptr;

  const Query* query = nullptr;

  ExprList functions;  // Several for ROWS FROM.
  bool with_ordinality = false;

  JoinKind join = JoinKind::kInner;
  const FromItem* left = nullptr;
  const FromItem* right = nullptr;
  const Expr* on = nullptr;  // A cross join has no condition of any kind.
  List<Name> using_columns;
  Name using_alias;
  bool natural = false;
};

struct SelectItem {
  const Expr* expr = nullptr;
  std::string_view alias;
};

struct Select {
  bool distinct = false;
  ExprList distinct_on;
  List<SelectItem> items;
  List<const FromItem*> from;
  const Expr* where = nullptr;
  ExprList group_by;
  bool group_by_distinct = false;
  bool group_by_all = false;
  const Expr* having = nullptr;
  List<Window> windows;
  const Expr* qualify = nullptr;
};

struct CommonTable {
  Name name;
  List<Name> columns;
  std::optional<bool> materialized;
  const Query* query = nullptr;  // One of these two is set.
  const Write* write = nullptr;
};

// FOR UPDATE or one of its weaker kin.
struct Locking {
  List<Name> of;  // Empty for all that is in FROM.
  uint32_t position = 0;
};

struct Query {
  enum class Kind : uint8_t { kSelect, kValues, kUnion, kIntersect, kExcept };

  bool has_tail() const { return !order_by.empty() || limit != nullptr || offset != nullptr; }

  Kind kind = Kind::kSelect;
  uint16_t depth = 1;
  uint32_t position = 0;
  List<CommonTable> with;
  bool recursive = false;

  const Select* select = nullptr;
  List<ExprList> rows;
  List<const Query*> operands;  // Two, or more for a chain of one kind of UNION.
  bool all = false;

  List<SortItem> order_by;
  const Expr* limit = nullptr;
  const Expr* offset = nullptr;
  bool with_ties = false;
  List<Locking> locking;
  std::string_view sql;  // Of one in an expression, from its keyword, operator or parenthesis on.
};

// `column = value`, or with `is_list`, `(columns) = value`.
struct SetClause {
  List<Name> columns;
  bool is_list = false;
  const Expr* value = nullptr;
};

struct OnConflict {
  List<Name> columns;
  const Expr* index_condition = nullptr;
  Name constraint;
  List<SetClause> set;  // Empty for DO NOTHING.
  const Expr* where = nullptr;
  uint32_t position = 0;
};

// INSERT, UPDATE or DELETE.
struct Write {
  enum class Kind : uint8_t { kInsert, kUpdate, kDelete };
  enum class Overriding : uint8_t { kNone, kSystemValue, kUserValue };

  Kind kind = Kind::kInsert;
  List<CommonTable> with;
  bool recursive = false;
  QualifiedName table;
  Name alias;
  List<SelectItem> returning;

  List<Name> columns;
  Overriding overriding = Overriding::kNone;
  const Query* source = nullptr;  // Null for DEFAULT VALUES.
  const OnConflict* on_conflict = nullptr;

  List<SetClause> set;
  List<const FromItem*> from;  // Or USING.
  const Expr* where = nullptr;
};

}  // namespace colonnade::sql::ast
