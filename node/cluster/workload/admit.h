#pragma once

#include <memory>
#include <string>

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/request_context.h"
#include "sql/load/load.h"
#include "sql/statement.h"

namespace colonnade::node {

struct ActivityRecord;

// A statement's or a load's place among those that the node is running, which it keeps while this
// lives. Until then the request's `activity` and `workspace` are set.
class Admitted {
 public:
  Admitted(RequestContext& request, ActivityRecord record);
  Admitted(Admitted&& other) noexcept;
  ~Admitted();

  // The rows that it returned or changed. Not called if the node stops first.
  void Finish(const Result<uint64_t>& rows);

 private:
  RequestContext& request_;
  std::unique_ptr<Activity> activity_;
};

// Called for each statement, once it is bound and allowed, and before it is carried out.
Task<Result<Admitted>> Admit(RequestContext& request, const sql::Session& session,
                             const sql::Statement& statement);
Task<Result<Admitted>> AdmitLoad(RequestContext& request, const sql::Session& session,
                                 std::string table);

// The file of a load that has been admitted. It counts the bytes, and holds a large load back
// until there is room for it.
class MeteredSource final : public sql::ByteSource {
 public:
  MeteredSource(RequestContext& request, sql::ByteSource& file) : request_(request), file_(file) {}
  Task<Result<Buffer>> Next() override;

 private:
  RequestContext& request_;
  sql::ByteSource& file_;
};

void NoteRejectedRows(RequestContext& request, const sql::LoadSummary& summary);

}  // namespace colonnade::node
