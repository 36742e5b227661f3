#include "sql/distributed/plan_codec.h"

#include <algorithm>
#include <map>
#include <type_traits>

#include "base/vector/hash.h"
#include "sql/distributed/portability.h"
#include "sql/function/registry.h"
#include "tablet/batch_codec.h"
#include "tablet/encoding/bytes.h"
#include "tablet/encoding/type_codec.h"

// A struct is its fields in order. Each is listed here with their number, so that one which gains a
// field fails to compile until it is counted. An expression that was written before is its number.
namespace colonnade::sql::distributed {
namespace {

constexpr uint64_t kLayoutVersion = 1;
// Far deeper than the plan of any statement, and within a thread's stack.
constexpr int kMaxNestedLists = 10'000;

template <typename T>
constexpr int kFields = 0;
// clang-format off
template <> constexpr int kFields<Assignment> = 2;
template <> constexpr int kFields<Fragment> = 8;
template <> constexpr int kFields<FunctionName> = 6;
template <> constexpr int kFields<Plan> = 3;
template <> constexpr int kFields<SortKey> = 3;
template <> constexpr int kFields<Symbol> = 2;
template <> constexpr int kFields<exec::Routing> = 4;
template <> constexpr int kFields<exec::Routing::Range> = 2;
template <> constexpr int kFields<op::Aggregate> = 5;
template <> constexpr int kFields<op::AggregateCall> = 7;
template <> constexpr int kFields<op::Check> = 1;
template <> constexpr int kFields<op::Check::Constraint> = 2;
template <> constexpr int kFields<op::CteScan> = 2;
template <> constexpr int kFields<op::Expand> = 2;
template <> constexpr int kFields<op::Expand::Call> = 2;
template <> constexpr int kFields<op::Filter> = 1;
template <> constexpr int kFields<op::Frame> = 4;
template <> constexpr int kFields<op::FrameBound> = 3;
template <> constexpr int kFields<op::Join> = 6;
template <> constexpr int kFields<op::Limit> = 2;
template <> constexpr int kFields<op::Project> = 1;
template <> constexpr int kFields<op::Receive> = 4;
template <> constexpr int kFields<op::Recursive> = 4;
template <> constexpr int kFields<op::Sample> = 3;
template <> constexpr int kFields<op::Scan> = 8;
template <> constexpr int kFields<op::SetOperation> = 3;
template <> constexpr int kFields<op::Sort> = 2;
template <> constexpr int kFields<op::SystemScan> = 2;
template <> constexpr int kFields<op::Values> = 3;
template <> constexpr int kFields<op::Window> = 3;
template <> constexpr int kFields<op::WindowCall> = 5;
template <> constexpr int kFields<op::With> = 3;

template <typename T, typename Visit>
void VisitFields(T& item, Visit& visit) {
  constexpr int kCount = kFields<std::remove_const_t<T>>;
  if constexpr (kCount == 1) { auto& [a] = item; visit.All(a); }
  else if constexpr (kCount == 2) { auto& [a, b] = item; visit.All(a, b); }
  else if constexpr (kCount == 3) { auto& [a, b, c] = item; visit.All(a, b, c); }
  else if constexpr (kCount == 4) { auto& [a, b, c, d] = item; visit.All(a, b, c, d); }
  else if constexpr (kCount == 5) { auto& [a, b, c, d, e] = item; visit.All(a, b, c, d, e); }
  else if constexpr (kCount == 6) { auto& [a, b, c, d, e, f] = item; visit.All(a, b, c, d, e, f); }
  else if constexpr (kCount == 7) {
    auto& [a, b, c, d, e, f, g] = item;
    visit.All(a, b, c, d, e, f, g);
  } else {
    auto& [a, b, c, d, e, f, g, h] = item;
    visit.All(a, b, c, d, e, f, g, h);
  }
}
// clang-format on

template <typename SomeSession, typename Visit>
void VisitSession(SomeSession& session, Visit& visit) {
  visit.All(session.time_zone, session.transaction_start_micros, session.statement_start_micros,
            session.random_seed);
}

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <typename T>
concept Struct = kFields<T> > 0;
using FunctionPtr = std::shared_ptr<const BoundFunction>;

class Writer {
 public:
  template <typename... Items>
  void All(const Items&... items) {
    (One(items), ...);
  }
  Buffer Finish() const { return out_.Finish(); }

 private:
  void One(const Scalar auto& number) { out_.Fixed(number); }
  void One(const Struct auto& item) { VisitFields(item, *this); }
  template <typename T>
  void One(const std::vector<T>& items) {
    out_.Varint(items.size());
    for (const T& item : items) One(item);
  }
  template <typename T>
  void One(const std::optional<T>& item) {
    One(item.has_value());
    if (item) One(*item);
  }
  void One(const Operation& operation) {
    out_.Varint(operation.index());
    std::visit([&](const auto& held) { One(held); }, operation);
  }
  void One(std::string_view text) {
    out_.Varint(text.size());
    out_.Bytes(text);
  }
  void One(Type type) { tablet::WriteType(type, out_); }
  void One(const Value& value) { All(value.type(), value.is_null(), value.bytes()); }
  void One(const Batch& batch) { One(tablet::EncodeBatch(batch).view()); }
  void One(const Error& error) {
    All(error.code().code(), error.message(), error.detail(), error.hint());
  }
  void One(const FunctionPtr& function) { One(NameOf(*function).value()); }
  void One(const ExprPtr& expr) {
    if (expr == nullptr) return out_.Varint(0);
    if (const auto seen = numbers_.find(expr.get()); seen != numbers_.end()) {
      return out_.Varint(2 + seen->second);
    }
    out_.Varint(1);
    All(expr->kind, expr->comparison, expr->type, expr->arguments);
    if (expr->is(Expr::Kind::kColumn)) One(expr->symbol);
    if (expr->is(Expr::Kind::kConstant)) One(expr->value);
    if (expr->is(Expr::Kind::kCall)) One(expr->function);
    numbers_.emplace(expr.get(), numbers_.size());
  }

  tablet::ByteWriter out_;
  std::map<const Expr*, size_t> numbers_;  // Only looked up, so its order does not matter.
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : in_(bytes) {}

  template <typename... Items>
  void All(Items&... items) {
    (One(items), ...);
  }
  bool is_complete() const { return in_.ok() && in_.rest().empty(); }

 private:
  template <typename T>
  static T Blank() {
    if constexpr (std::is_same_v<T, op::Check::Constraint>) {
      return {nullptr, Error(sqlstate::kDataCorrupted, "")};
    } else {
      return T();
    }
  }
  template <typename T>
  T Next() {
    T item = Blank<T>();
    One(item);
    return item;
  }

  template <Scalar T>
  void One(T& number) {
    number = in_.Fixed<T>();
  }
  void One(bool& flag) { flag = in_.VarintUpTo(1) != 0; }
  void One(Struct auto& item) { VisitFields(item, *this); }
  template <typename T>
  void One(std::vector<T>& items) {
    in_.Require(++depth_ <= kMaxNestedLists);
    for (uint64_t count = in_.Varint(); count > 0 && in_.ok(); --count) items.push_back(Next<T>());
    --depth_;
  }
  template <typename T>
  void One(std::optional<T>& item) {
    if (Next<bool>()) item = Next<T>();
  }
  void One(Operation& operation) {
    OneOf(operation, in_.VarintUpTo(std::variant_size_v<Operation> - 1),
          std::make_index_sequence<std::variant_size_v<Operation>>());
  }
  template <size_t... kIndexes>
  void OneOf(Operation& operation, size_t index, std::index_sequence<kIndexes...>) {
    ((index == kIndexes ? One(operation.emplace<kIndexes>()) : void()), ...);
  }
  void One(std::string& text) { text = in_.Bytes(in_.Varint()); }
  void One(Type& type) { type = tablet::ReadType(in_); }
  void One(Value& value) {
    const auto type = Next<Type>();
    const bool is_null = Next<bool>();
    auto bytes = Next<std::string>();
    const Physical physical = type.physical();
    in_.Require(is_null || physical == Physical::kString || bytes.size() == WidthOf(physical));

    value = is_null ? Value::Null(type) : Value::OfBytes(type, std::move(bytes));
  }
  void One(Batch& batch) {
    Result<Batch> decoded = tablet::DecodeBatch(in_.Bytes(in_.Varint()));
    if (in_.Require(decoded.ok())) batch = *std::move(decoded);
  }
  void One(Error& error) {
    std::string code, message, detail, hint;
    All(code, message, detail, hint);
    error = Error(SqlState(code), "{}", message).WithDetail(detail).WithHint(hint);
  }
  void One(FunctionPtr& function) {
    const auto name = Next<FunctionName>();
    std::optional<BoundFunction> bound = in_.ok() ? FunctionNamed(name) : std::nullopt;
    if (in_.Require(bound.has_value())) function = std::make_shared<BoundFunction>(*bound);
  }
  void One(ExprPtr& expr) {
    const uint64_t tag = in_.VarintUpTo(1 + exprs_.size());
    if (tag >= 2) expr = exprs_[tag - 2];
    if (tag != 1) return;
    Expr own;
    std::vector<ExprPtr> arguments;
    All(own.kind, own.comparison, own.type, arguments);
    if (own.is(Expr::Kind::kColumn)) One(own.symbol);
    if (own.is(Expr::Kind::kConstant)) One(own.value);
    if (own.is(Expr::Kind::kCall)) One(own.function);
    in_.Require(std::ranges::count(arguments, nullptr) == 0);
    if (in_.ok()) expr = exprs_.emplace_back(WithArguments(own, std::move(arguments)));
  }

  tablet::ByteReader in_;
  std::vector<ExprPtr> exprs_;
  int depth_ = 0;
};

}  // namespace

uint64_t PlanFormat() {
  static const uint64_t kFormat = [] {
    uint64_t hash = CombineHashes(kLayoutVersion, std::variant_size_v<Operation>);
    for (const Function& function : FunctionRegistry::Get().all()) {
      hash = CombineHashes(hash, HashString(function.name));
      for (const TypePattern& parameter : function.parameters) {
        hash = CombineHashes(hash, Raw(parameter.type.id));
      }
    }
    return hash;
  }();
  return kFormat;
}

Buffer EncodeOrders(const Fragments& fragments, const Session& session) {
  Fragments sent = fragments;
  for (Fragment& fragment : sent) {
    if (fragment.sites == Sites{kCoordinator}) fragment.plan = SingleRow();
  }
  Writer writer;
  writer.All(sent);
  VisitSession(session, writer);
  return writer.Finish();
}

Result<Orders> DecodeOrders(std::string_view bytes) {
  Reader reader(bytes);
  Orders orders;
  reader.All(orders.fragments);
  VisitSession(orders.session, reader);
  if (!reader.is_complete()) return Error(sqlstate::kDataCorrupted, "malformed plan");
  return orders;
}

}  // namespace colonnade::sql::distributed
