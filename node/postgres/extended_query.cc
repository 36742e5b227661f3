#include <utility>

#include "net/postgres/backend.h"
#include "node/postgres/parameters.h"
#include "node/postgres/session.h"

namespace colonnade::node::postgres {
namespace {

namespace wire = net::postgres;
using Kind = sql::SessionStatement::Kind;

}  // namespace

Task<Result<std::shared_ptr<const Prepared>>> Session::Prepare(
    std::shared_ptr<const std::string> text, ParsedStatement parsed, std::vector<Type> types) {
  Prepared prepared = {.text = std::move(text),
                       .parsed = parsed,
                       .described = true,
                       .parameter_types = std::move(types)};
  CO_TRY(CheckTransaction(prepared));
  if (parsed != nullptr) prepared.session_statement = CO_TRY(sql::AsSessionStatement(parsed));
  if (const auto& own = prepared.session_statement)
    parsed = own->kind == Kind::kDeclare ? own->inner : nullptr;
  if (parsed != nullptr) {
    sql::Statement bound =
        CO_TRY(co_await connection_->Describe(*parsed, prepared.parameter_types));
    prepared.parameter_types = std::move(bound.parameter_types);
    prepared.only_reads =
        bound.query != nullptr && !bound.write && bound.steps.empty() && bound.changes.empty();
    if (!bound.copy && !prepared.session_statement &&
        (prepared.only_reads || !bound.columns.empty())) {
      prepared.columns = std::move(bound.columns);
    }
  }
  co_return std::make_shared<const Prepared>(std::move(prepared));
}

Status Session::AddStatement(std::string_view name, std::shared_ptr<const Prepared> statement) {
  if (!name.empty() && statements_.size() >= kMaxPreparedStatements) {
    return Error(sqlstate::kLimitExceeded, "a session may have at most {} prepared statements",
                 kMaxPreparedStatements);
  }
  if (statements_.emplace(name, std::move(statement)).second) return Ok();
  return Error(sqlstate::kDuplicatePreparedStatement, "prepared statement \"{}\" already exists",
               name);
}

Result<std::shared_ptr<const Prepared>> Session::GetStatement(std::string_view name) const {
  const auto found = statements_.find(name);
  if (found != statements_.end()) return found->second;
  return Error(sqlstate::kInvalidStatementName, "prepared statement \"{}\" does not exist", name);
}

// Null if it gives no rows.
const Columns* Session::ColumnsOf(const Prepared& statement) const {
  const Prepared* source = &statement;
  if (const auto& own = statement.session_statement; own && own->kind == Kind::kExecute) {
    if (const auto named = GetStatement(own->name); named.ok()) source = named->get();
  } else if (own && own->kind == Kind::kFetch) {
    if (const auto cursor = portals_.Get(own->name); cursor.ok())
      source = (*cursor)->statement.get();
  }
  return source->columns ? &*source->columns : nullptr;
}

Task<Status> Session::Parse(std::string_view body) {
  const wire::Parse parse = CO_TRY(Checked(wire::DecodeParse(body)));
  if (parse.statement.empty()) statements_.erase("");
  const std::vector<ParsedStatement> script = CO_TRY(co_await ParseText(parse.sql));
  if (script.size() > 1) {
    co_return Error(sqlstate::kSyntaxError,
                    "cannot insert multiple commands into a prepared statement");
  }
  std::vector<Type> types = CO_TRY(ParameterTypes(parse.type_oids));
  auto prepared =
      CO_TRY(co_await Prepare(text_, script.empty() ? nullptr : script[0], std::move(types)));
  CO_TRY(AddStatement(parse.statement, std::move(prepared)));
  wire::AppendMark(wire::Mark::kParseComplete, channel_.out());
  co_return Ok();
}

Task<Status> Session::Bind(std::string_view body) {
  wire::Bind bind = CO_TRY(Checked(wire::DecodeBind(body)));
  const auto portal = std::make_shared<Portal>(CO_TRY(GetStatement(bind.statement)));
  CO_TRY(CheckTransaction(*portal->statement));
  const Columns* columns = ColumnsOf(*portal->statement);
  if (columns != nullptr && !bind.result_formats.fits(columns->size())) {
    co_return Error(sqlstate::kProtocolViolation,
                    "bind message has {} result formats but query has {} columns",
                    bind.result_formats.list.size(), columns->size());
  }
  portal->formats = std::move(bind.result_formats);
  // The zone is copied, as an idle transaction may be rolled back while the pool decodes.
  const auto decode = [&, zone = connection_->session().time_zone, now = clock_.WallMicros()] {
    return DecodeParameters(bind, portal->statement->parameter_types, zone, now);
  };
  if (body.size() <= kOnLoopBytes) {
    portal->parameters = CO_TRY(decode());
  } else {
    portal->parameters = CO_TRY(co_await Offload(executor_, Pool::kCompute, decode));
  }
  if (bind.portal.empty()) co_await portals_.Close("");
  CO_TRY(portals_.Add(bind.portal, portal));
  wire::AppendMark(wire::Mark::kBindComplete, channel_.out());
  co_return Ok();
}

Status Session::Describe(std::string_view body) {
  const wire::Target target = TRY(Checked(wire::DecodeTarget(body)));
  const std::shared_ptr<Portal> portal =
      target.is_portal ? TRY(portals_.Get(target.name)) : nullptr;
  const auto statement = target.is_portal ? portal->statement : TRY(GetStatement(target.name));
  const Columns* columns = ColumnsOf(*statement);
  if (columns != nullptr) TRY(CheckTransaction(*statement));
  if (!target.is_portal)
    wire::AppendParameterDescription(statement->parameter_types, channel_.out());
  if (columns != nullptr) {
    DescribeRows(*columns, target.is_portal ? portal->formats : wire::Formats(), channel_.out());
  } else {
    wire::AppendMark(wire::Mark::kNoData, channel_.out());
  }
  return Ok();
}

Task<Status> Session::Execute(std::string_view body) {
  const wire::Execute execute = CO_TRY(Checked(wire::DecodeExecute(body)));
  const std::shared_ptr<Portal> portal = CO_TRY(portals_.Get(execute.portal));
  if (portal->statement->parsed == nullptr) {
    wire::AppendMark(wire::Mark::kEmptyQuery, channel_.out());
    co_return Ok();
  }
  if (portal->finished) {
    co_return Error(sqlstate::kNotInPrerequisiteState, "portal \"{}\" cannot be run",
                    execute.portal);
  }
  const bool limited = execute.max_rows > 0 && ColumnsOf(*portal->statement) != nullptr;
  const Status ran = co_await RunPortal(
      *portal, {.rows = limited ? execute.max_rows : kAllRows, .last = channel_.Peek() == 'S'});
  if (!ran.ok()) co_await Stop(*portal);
  portal->finished = !ran.ok() || ColumnsOf(*portal->statement) == nullptr;
  co_return ran;
}

Task<Status> Session::Close(std::string_view body) {
  const wire::Target target = CO_TRY(Checked(wire::DecodeTarget(body)));
  if (target.is_portal) {
    co_await portals_.Close(target.name);
  } else {
    statements_.erase(std::string(target.name));
  }
  wire::AppendMark(wire::Mark::kCloseComplete, channel_.out());
  co_return Ok();
}

}  // namespace colonnade::node::postgres
