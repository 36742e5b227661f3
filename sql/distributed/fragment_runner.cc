#include "sql/distributed/fragment_runner.h"

#include <mutex>

#include "sql/exec/compile/compiler.h"
#include "sql/exec/explain.h"

namespace colonnade::sql::distributed {

struct FragmentRunner::State {
  using Done = Callback<void(Result<uint64_t>)>;

  // Gives the sink that counts the rows, which is null for a CTE.
  Result<std::shared_ptr<exec::OutputSink>> Compile(size_t number, RowSink* result,
                                                    exec::Compiler& compiler) {
    const Fragment& fragment = fragments[number];
    {
      const std::lock_guard lock(mutex);
      compiler.Connect(ctes, exchanges.inboxes());
    }
    if (fragment.target == Fragment::Target::kResult) {
      return compiler.Deliver(fragment.plan, fragment.outputs, *result);
    }
    if (fragment.target == Fragment::Target::kCte) {
      std::shared_ptr<exec::RowStore> store = TRY(compiler.Store(fragment.plan, fragment.outputs));
      const std::lock_guard lock(mutex);
      ctes[fragment.cte] = std::move(store);
      return nullptr;
    }
    exec::Outbox& outbox = *exchanges.outbox(number);
    Symbols columns = fragment.outputs;
    columns.insert(columns.end(), fragment.keys.begin(), fragment.keys.end());
    return compiler.Deliver(fragment.plan, columns, outbox,
                            TRY(exec::UniteKeyFilters(outbox.TakeFilters())));
  }

  // Nothing of the query may be touched, even to destroy it, once `done` has been called.
  void Run(size_t number, RowSink* result, Done done) {
    auto compiler = std::make_unique<exec::Compiler>(
        environment, profiles.empty() ? nullptr : &profiles[number]);
    Result<std::shared_ptr<exec::OutputSink>> sink = Compile(number, result, *compiler);
    exec::Stages stages = sink.ok() ? compiler->TakeStages() : exec::Stages();
    compiler.reset();
    if (!sink.ok()) return done(sink.error());
    exec::RunStages(std::move(stages), environment,
                    [outbox = exchanges.outbox(number), sink = *std::move(sink),
                     done = std::move(done)](Status status) mutable {
                      const uint64_t rows = sink == nullptr ? 0 : sink->rows();
                      sink.reset();
                      if (!status.ok()) return done(status.error());
                      if (outbox != nullptr) outbox->Finish();
                      done(rows);
                    });
  }

  const Fragments& fragments;
  const Exchanges& exchanges;
  exec::Environment environment;
  std::vector<exec::Profiles> profiles;  // By fragment, if they are wanted.
  std::mutex mutex;                      // Guards the rest.
  exec::Compiler::Ctes ctes;
};

FragmentRunner::FragmentRunner(const Fragments& fragments, const Exchanges& exchanges,
                               const QueryContext& context, bool measures)
    : state_(new State{fragments, exchanges, exec::Environment(context),
                       std::vector<exec::Profiles>(measures ? fragments.size() : 0)}) {}

FragmentRunner::~FragmentRunner() { state_->exchanges.Abandon(); }

void FragmentRunner::Start(size_t fragment, RowSink* result,
                           Callback<void(Result<uint64_t>)> done) {
  state_->environment.context().executor.Submit(
      Pool::kCompute, [state = state_.get(), fragment, result, done = std::move(done)]() mutable {
        state->Run(fragment, result, std::move(done));
      });
}

exec::Measures FragmentRunner::Measure(Site self) const {
  exec::Measures measures;
  for (size_t number = 0; number < state_->profiles.size(); ++number) {
    const Fragment& fragment = state_->fragments[number];
    if (!Contains(fragment.sites, self)) continue;
    const exec::Outbox* outbox = state_->exchanges.outbox(number);
    measures.push_back(outbox == nullptr
                           ? exec::Measure()
                           : exec::Measure{outbox->rows_sent(), outbox->bytes_sent()});
    exec::AppendMeasures(fragment.plan, state_->profiles[number], measures);
  }
  return measures;
}

}  // namespace colonnade::sql::distributed
