#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "sql/parser/ast.h"
#include "sql/parser/token_cursor.h"

namespace colonnade::sql {

// PostgreSQL's grammar, by recursive descent and without backtracking. No rule returns null unless
// its name says that it is optional. The caller looks at error() afterwards. This class has the
// expressions, queries and writes; DefinitionParser, AccessParser and StatementParser add the rest.
class Parser : public TokenCursor {
 public:
  using TokenCursor::TokenCursor;

  const ast::Expr* Expression();
  const ast::Query* Query();
  ast::QualifiedName QualifiedName();
  ast::QualifiedName TableName();  // `ONLY name`, `name *` or `name`.

 protected:
  using Expr = ast::Expr;
  using Exprs = std::initializer_list<const Expr*>;

  // What `char` means where it is not the keyword.
  static constexpr std::string_view kOneByteChar = "\"char\"";

  // From the loosest to the tightest.
  enum class Precedence : uint8_t {
    kNone,
    kOr,
    kAnd,
    kNot,
    kIs,
    kComparison,
    kLike,  // Also BETWEEN and IN.
    kOther,
    kSum,
    kProduct,
    kPower,
    kAtTimeZone,
    kCollate,
    kSign,
  };

  // Counts the parser's own recursion while it lives.
  class Nesting {
   public:
    Nesting(Parser& parser, int levels);
    ~Nesting() { parser_.nesting_ -= levels_; }

   private:
    Parser& parser_;
    int levels_;
  };

  // parser.cc: making nodes.
  void MakeTemporary(ast::QualifiedName& name);
  uint16_t CheckDepth(int depth);
  Expr* Node(Expr::Kind kind, uint32_t position, ast::ExprList args = {});
  Expr* Node(Expr::Kind kind, uint32_t position, Exprs args);
  Expr* Leaf(Expr::Kind kind, uint32_t position, std::string_view text);
  Expr* OperatorNode(std::string_view name, uint32_t position, Exprs args);
  Expr* CallNode(std::string_view name, uint32_t position, ast::ExprList args);
  Expr* CallNode(std::string_view name, uint32_t position, Exprs args);
  Expr* CastNode(const Expr* operand, const ast::TypeName* type, uint32_t position);
  Expr* QueryNode(Expr::Kind kind, uint32_t position, const ast::Query* query, Exprs args = {});
  ast::Name SettingName();
  std::string_view SettingValue();

  // parse_operators.cc. A restricted expression leaves AND, IN, NOT and the like to its caller.
  const Expr* ExpressionAbove(Precedence floor, bool restricted = false);
  ast::ExprList Expressions();
  ast::ExprList ExpressionsInParentheses();
  Precedence InfixPrecedence(bool restricted) const;
  const Expr* Prefixed(bool restricted);
  const Expr* Infix(const Expr* left, Precedence precedence, bool restricted);
  std::string_view OperatorName();
  const Expr* RightOperand(Precedence precedence, bool restricted = false);
  const Expr* IsTest(const Expr* left, bool restricted);
  const Expr* Between(const Expr* left, bool negated, uint32_t position);
  const Expr* In(const Expr* left, bool negated, uint32_t position);
  const Expr* Like(const Expr* left, bool negated, uint32_t position);
  const Expr* OptionalQuantified(const Expr* left, std::string_view name, uint32_t position);

  // parse_operands.cc
  const Expr* Operand();
  const Expr* Primary();
  const Expr* Indirections(const Expr* operand);
  const Expr* Parenthesized();
  const ast::Query* QueryOrExpressions(ast::ExprList& expressions);
  const Expr* OptionalKeywordOperand();
  const Expr* Case();
  const Expr* ArrayElements(uint32_t position);
  const Expr* NamedOperand();

  // parse_calls.cc
  const Expr* Call(std::string_view schema, std::string_view name, uint32_t position);
  ast::ExprList Arguments(ast::Call& call);
  const Expr* OptionalSpecialCall();
  const Expr* OptionalValueFunction();
  ast::ExprList SubstringArguments();
  const Expr* Trim(uint32_t position);
  ast::Window Window();
  ast::Frame Frame();
  ast::FrameBound FrameBound();

  // parse_types.cc
  const ast::TypeName* Type();
  ast::TypeName ElementType();
  bool AtTypedLiteral() const;
  const Expr* TypedLiteral();
  ast::List<int32_t> OptionalModifiers();
  void OptionalIntervalFields(ast::TypeName& type);
  std::string_view Collation();

  // parse_query.cc
  bool AtQuery() const;
  bool AtQueryContinuation() const;
  const ast::Query* QueryInParentheses();
  const ast::Query* QueryAfterWith(ast::List<ast::CommonTable> with, bool recursive);
  const ast::Query* QueryAfter(const ast::Query* first);
  ast::CommonTable CommonTable();
  const ast::Query* SetOperations(const ast::Query* first, bool intersections_only);
  const ast::Query* SimpleQuery();
  const ast::Query* Finish(ast::Query query);
  const ast::Select* Select();
  ast::SelectItem SelectItem();
  bool AtQualify() const;
  static bool EndsSelectItem(const Token& token);
  const Expr* GroupingElement();
  ast::List<ast::SortItem> OptionalOrderBy();
  void Limits(ast::Query& query);
  void Locking(ast::Query& query);

  // parse_from.cc
  const ast::FromItem* FromItem();
  const ast::FromItem* OptionalJoin(const ast::FromItem* left);
  bool AtJoin() const;
  const ast::FromItem* FromPrimary();
  ast::FromItem FromParentheses();
  bool AtFunction() const;
  void OptionalAsOf(ast::FromItem& item);
  void OptionalAlias(ast::FromItem& item);

  // parse_write.cc
  bool AtWrite() const;
  const ast::Write* Write(ast::List<ast::CommonTable> with, bool recursive);
  void Insert(ast::Write& insert);
  const ast::OnConflict* OnConflict();
  void Target(ast::Write& write);
  ast::SetClause SetClause();
  ast::Name AssignedColumn();

  bool allows_into_ = false;  // In the next SELECT.
  std::optional<ast::QualifiedName> into_;

 private:
  int nesting_ = 0;
};

// The height of a tree, or of the highest in a list. Zero for null.
int DepthOf(const ast::Expr* expr);
int DepthOf(ast::ExprList exprs);
int DepthOf(ast::List<ast::SortItem> items);
int DepthOf(const ast::Window& window);

}  // namespace colonnade::sql
