// PREPARE, DECLARE and their kin, which share their names with those of the extended protocol.
#include <algorithm>
#include <utility>

#include "net/postgres/backend.h"
#include "node/postgres/session.h"

namespace colonnade::node::postgres {
namespace {

using Kind = sql::SessionStatement::Kind;
using Direction = sql::SessionStatement::Direction;

struct Movement {
  uint64_t skipped = 0;
  uint64_t fetched = 0;
};

Result<Movement> PlanMovement(const sql::SessionStatement& fetch, uint64_t position) {
  int64_t ahead = fetch.count;
  if (fetch.direction == Direction::kAbsolute && ahead >= 0)
    ahead -= static_cast<int64_t>(position);
  if (ahead == 0 && (position == 0 || fetch.kind == Kind::kMove)) return Movement();
  if (ahead <= 0) return Error(sqlstate::kNotInPrerequisiteState, "cursor can only scan forward");
  const auto count = static_cast<uint64_t>(ahead);
  return fetch.direction == Direction::kForward ? Movement{0, count} : Movement{count - 1, 1};
}

}  // namespace

Task<Status> Session::RunSessionStatement(Portal& portal, Request request) {
  const std::shared_ptr<const Prepared> statement = portal.statement;
  const sql::SessionStatement& own = *statement->session_statement;
  switch (own.kind) {
    case Kind::kPrepare:
      CO_TRY(AddStatement(
          own.name, CO_TRY(co_await Prepare(statement->text, own.inner, own.parameter_types))));
      break;
    case Kind::kExecute: {
      std::shared_ptr<const Prepared> named = CO_TRY(GetStatement(own.name));
      if (named->parsed == nullptr || named->session_statement) {
        co_return Error(sqlstate::kFeatureNotSupported,
                        "EXECUTE of this prepared statement is not supported");
      }
      sql::Session settings = connection_->session();
      settings.catalog = node_.catalog();
      settings.statement_start_micros = clock_.WallMicros();
      if (connection_->state() == Connection::State::kIdle)
        settings.transaction_start_micros = clock_.WallMicros();
      std::vector<Value> arguments = CO_TRY(co_await Offload(executor_, Pool::kCompute, [&] {
        return sql::EvaluateArguments(*statement->parsed, named->parameter_types, settings,
                                      portal.parameters);
      }));
      co_return co_await RunInstead(portal, std::move(named), std::move(arguments), request);
    }
    case Kind::kDeallocate:
      if (!own.name.empty()) CO_TRY(GetStatement(own.name));
      std::erase_if(statements_, [&](const auto& entry) {
        return own.name.empty() ? !entry.first.empty() : entry.first == own.name;
      });
      break;
    case Kind::kDeclare:
      CO_TRY(co_await Declare(portal, request));
      break;
    case Kind::kFetch:
    case Kind::kMove:
      co_return co_await FetchFromCursor(portal, request);
    case Kind::kClose:
      if (!own.name.empty()) CO_TRY(portals_.Get(own.name));
      co_await (own.name.empty() ? portals_.CloseAll() : portals_.Close(own.name));
      break;
    case Kind::kDiscardAll:
      if (connection_->state() != Connection::State::kIdle) {
        co_return Error(sqlstate::kActiveTransaction,
                        "DISCARD ALL cannot run inside a transaction block");
      }
      co_await portals_.CloseAll();
      statements_.clear();
      co_return co_await RunInstead(
          portal, std::make_shared<const Prepared>(statement->text, own.inner), {}, request);
  }
  Complete({.tag = own.tag}, 0);
  co_return Ok();
}

Task<Status> Session::RunInstead(Portal& portal, std::shared_ptr<const Prepared> statement,
                                 std::vector<Value> parameters, Request request) {
  if (statement->columns && !portal.formats.fits(statement->columns->size())) {
    co_return Error(sqlstate::kFeatureNotSupported, "cached plan must not change result type");
  }
  portal.statement = std::move(statement);
  portal.parameters = std::move(parameters);
  co_return co_await RunPortal(portal, request);
}

Task<Status> Session::Declare(const Portal& portal, Request request) {
  const sql::SessionStatement& declare = *portal.statement->session_statement;
  if (request.last && !declare.with_hold && connection_->state() == Connection::State::kIdle) {
    co_return Error(sqlstate::kNoActiveTransaction,
                    "DECLARE CURSOR can only be used in transaction blocks");
  }
  const auto cursor = std::make_shared<Portal>(
      CO_TRY(co_await Prepare(portal.statement->text, declare.inner,
                              portal.statement->parameter_types)),
      portal.parameters, net::postgres::Formats{{declare.binary}}, declare.with_hold);
  CO_TRY(portals_.Add(declare.name, cursor));
  co_return co_await Start(*cursor, {.rows = 0});
}

Task<Status> Session::FetchFromCursor(Portal& portal, Request request) {
  const sql::SessionStatement& fetch = *portal.statement->session_statement;
  const std::shared_ptr<Portal> cursor = CO_TRY(portals_.Get(fetch.name));
  const std::optional<Columns>& columns = cursor->statement->columns;
  if (!columns || cursor->finished || !portal.formats.fits(columns->size())) {
    co_return Error(sqlstate::kNotInPrerequisiteState, "portal \"{}\" cannot be run", fetch.name);
  }
  // A portal that ran out of the rows that its Execute allowed goes on where it was.
  Movement movement = {0,
                       fetch.direction == Direction::kForward ? fetch.count - portal.position : 0};
  if (portal.position == 0) movement = CO_TRY(PlanMovement(fetch, cursor->position));
  text_ = cursor->statement->text;
  cursor->finished = true;  // Unless all goes well.
  if (cursor->execution == nullptr) CO_TRY(co_await Start(*cursor, {.rows = 0}));
  CO_TRY(co_await Fetch(*cursor, movement.skipped, nullptr));
  RowEncoder writer(request.simple ? cursor->formats : portal.formats, request.simple);
  const uint64_t rows = CO_TRY(co_await Fetch(*cursor, std::min(movement.fetched, request.rows),
                                              fetch.kind == Kind::kFetch ? &writer : nullptr));
  cursor->finished = false;
  portal.position += rows;
  if (rows == request.rows) {
    net::postgres::AppendMark(net::postgres::Mark::kPortalSuspended, channel_.out());
  } else {
    Complete({.tag = fetch.kind == Kind::kFetch ? "FETCH" : "MOVE"}, rows);
  }
  co_return Ok();
}

}  // namespace colonnade::node::postgres
