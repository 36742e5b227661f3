#include "sql/exec/flow/pipeline.h"

#include <algorithm>

#include "sql/sequences.h"

namespace colonnade::sql::exec {
namespace {

struct Pipeline final : Stage {
  Pipeline(Feed its_feed, std::shared_ptr<Sink> its_sink, Profile* profile, Environment& shared)
      : feed(std::move(its_feed)),
        sink(std::move(its_sink)),
        sink_profile(profile),
        environment(shared) {
    environment.workspace().pipelines += Workspace::kWholePipeline;
  }

  Result<size_t> Begin() override {
    if (sink->wants_no_more()) return 0;
    morsels = TRY(feed.source->Begin());
    if (morsels == 0) environment.workspace().pipelines -= Workspace::kWholePipeline;
    first_morsel = sink->NumberMorsels(morsels);
    return sink->wants_one_worker() ? std::min<size_t>(morsels, 1) : morsels;
  }
  std::unique_ptr<Worker> NewWorker() override;
  void Abort() override {
    sink->Abort();
    feed.source->Abort();
  }
  Result<Stages> End() override {
    Stages stages = sink->wants_no_more() ? Stages() : TRY(feed.source->Refill());
    if (!stages.empty()) stages.push_back(MakePipeline(feed, sink, sink_profile, environment));
    return stages;
  }

  const Feed feed;
  const std::shared_ptr<Sink> sink;
  Profile* const sink_profile;
  Environment& environment;
  size_t morsels = 0;
  uint64_t first_morsel = 0;
  std::atomic<size_t> next_morsel = 0;
};

class PipelineWorker final : public Worker {
 public:
  explicit PipelineWorker(Pipeline& pipeline)
      : pipeline_(pipeline),
        functions_(pipeline.environment.NewFunctionContext()),
        sink_(pipeline.sink->NewLocal()) {
    for (const Feed::Link& link : pipeline.feed.links) operators_.push_back(link.make(functions_));
  }

  Result<Progress> Step() override {
    starved_ = false;
    if (pipeline_.sink->wants_no_more()) return Finish();
    if (reader_ == nullptr) return OpenMorsel();
    if (AwaitsSequence() || pipeline_.sink->IsBlocked(morsel_)) return Progress::kBlocked;

    // The operator nearest to the sink empties first, which keeps the rows in order.
    for (size_t next = operators_.size(); next > 0; --next) {
      Operator& busy = *operators_[next - 1];
      if (!busy.has_more()) continue;
      return Push(TRY(Timed(ProfileOf(next - 1), [&] { return busy.Continue(); })), next);
    }
    starved_ = pipeline_.feed.source->IsStarved(morsel_ - pipeline_.first_morsel);
    if (starved_) return Progress::kBlocked;
    std::optional<Batch> batch =
        TRY(Timed(pipeline_.feed.source_profile, [&] { return reader_->Next(); }));
    Workspace& workspace = pipeline_.environment.workspace();
    if (batch) {
      workspace.rows_processed.fetch_add(batch->rows, std::memory_order_relaxed);
      return Push(std::move(*batch), 0);
    }
    workspace.pipelines_done += Workspace::kWholePipeline / pipeline_.morsels;
    reader_.reset();
    TRY(sink_->EndMorsel(morsel_));
    return Progress::kSome;
  }

  void WhenUnblocked(Job resume) override {
    if (AwaitsSequence()) return functions_.session().sequences->WhenStocked(std::move(resume));
    if (starved_)
      return pipeline_.feed.source->WhenFed(morsel_ - pipeline_.first_morsel, std::move(resume));
    pipeline_.sink->WhenUnblocked(morsel_, std::move(resume));
  }

 private:
  bool AwaitsSequence() const {
    const Sequences* sequences = functions_.session().sequences;
    return sequences != nullptr && sequences->is_short();
  }

  Profile* ProfileOf(size_t link) const { return pipeline_.feed.links[link].profile; }

  template <typename Work>
  std::invoke_result_t<Work> Timed(Profile* profile, Work work) {
    if (profile == nullptr) return work();
    const Clock& clock = pipeline_.environment.context().clock;
    const Instant start = clock.Now();
    auto result = work();
    profile->nanoseconds += (clock.Now() - start).count();
    return result;
  }

  Result<Progress> OpenMorsel() {
    const size_t morsel = pipeline_.next_morsel++;
    if (morsel >= pipeline_.morsels) return Finish();
    morsel_ = pipeline_.first_morsel + morsel;
    reader_ = TRY(Timed(pipeline_.feed.source_profile,
                        [&] { return pipeline_.feed.source->Open(morsel, functions_); }));
    return Progress::kMuch;
  }

  Result<Progress> Push(Batch batch, size_t next) {
    for (; next < operators_.size() && batch.rows > 0; ++next) {
      Operator& current = *operators_[next];
      batch = TRY(Timed(ProfileOf(next), [&] { return current.Process(std::move(batch)); }));
    }
    if (batch.rows > 0)
      TRY(Timed(pipeline_.sink_profile, [&] { return Deliver(std::move(batch)); }));
    return Progress::kSome;
  }

  // Rows may share a long value, as after a join, and a sink that keeps them copies it for each.
  Status Deliver(Batch batch) {
    constexpr size_t kMostBytes = size_t{8} << 20;
    if (batch.rows == 1 || batch.EstimateBytes() <= kMostBytes)
      return sink_->Consume(std::move(batch), morsel_);
    TRY(pipeline_.environment.CheckCancelled());
    const size_t half = batch.rows / 2;
    TRY(Deliver(batch.Slice(0, half)));
    return Deliver(batch.Slice(half, batch.rows - half));
  }

  Result<Progress> Finish() {
    if (pipeline_.sink->wants_no_more()) pipeline_.feed.source->Abort();
    TRY(Timed(pipeline_.sink_profile, [&] { return sink_->Finish(); }));
    return Progress::kDone;
  }

  Pipeline& pipeline_;
  FunctionContext functions_;
  std::vector<std::unique_ptr<Operator>> operators_;
  std::unique_ptr<Sink::Local> sink_;
  std::unique_ptr<MorselReader> reader_;
  uint64_t morsel_ = 0;
  bool starved_ = false;
};

std::unique_ptr<Worker> Pipeline::NewWorker() { return std::make_unique<PipelineWorker>(*this); }

}  // namespace

std::unique_ptr<Stage> MakePipeline(Feed feed, std::shared_ptr<Sink> sink, Profile* sink_profile,
                                    Environment& environment) {
  return std::make_unique<Pipeline>(std::move(feed), std::move(sink), sink_profile, environment);
}

}  // namespace colonnade::sql::exec
