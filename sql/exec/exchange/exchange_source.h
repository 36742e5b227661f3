#pragma once

#include <memory>
#include <vector>

#include "sql/exec/exchange/inbox.h"
#include "sql/exec/exchange/key_filter.h"
#include "sql/exec/flow/pipeline.h"
#include "sql/exec/scan/filterable.h"
#include "sql/plan/plan.h"

namespace colonnade::sql::exec {

// Reads an inbox. The senders begin only when this does, and so can apply the filters that it has
// been given by then. Dropping it tells them that no more rows are wanted.
class ExchangeSource final : public Source, public Filterable {
 public:
  ExchangeSource(const Plan& receive, std::shared_ptr<Inbox> inbox, size_t threads);
  ~ExchangeSource() override { inbox_->Close(); }

  void KeepOnly(Symbol symbol, IntegerRange range,
                std::shared_ptr<const KeyBitmap> bitmap) override;
  void KeepNone() override { wanted_ = false; }

  Result<size_t> Begin() override;
  Result<std::unique_ptr<MorselReader>> Open(size_t morsel, FunctionContext& functions) override;
  bool IsStarved(size_t morsel) override;
  void WhenFed(size_t morsel, Job resume) override;
  void Abort() override { inbox_->Close(); }

 private:
  class Reader;
  class MergingReader;
  // The sender without whose next page a morsel's reader cannot go on, if any.
  using Need = std::optional<size_t>;

  const op::Receive& receive_;
  const double estimated_rows_;
  const std::shared_ptr<Inbox> inbox_;
  std::vector<Need> needs_;  // By morsel.
  KeyFilters filters_;
  bool wanted_ = true;
};

}  // namespace colonnade::sql::exec
