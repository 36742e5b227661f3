#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>

#include "test/process/processes.h"

namespace colonnade::test {
namespace {

constexpr const char* kFlights = "../shared/data/flights-3m.csv.xz";

struct Totals {
  int64_t flights = 0;
  int64_t delay = 0;
  int64_t longest = 0;
  std::string last_date;
};

// "key,count,sum(delay),max(distance),max(date)" for each key, worked out from the file itself.
class Expected {
 public:
  void Add(const std::string& key, const std::array<std::string, 5>& fields) {
    Totals& totals = groups_[key];
    ++totals.flights;
    totals.delay += std::stol(fields[1]);
    totals.longest = std::max(totals.longest, std::stol(fields[2]));
    totals.last_date = std::max(totals.last_date, fields[0]);
  }
  std::string Csv() const {
    std::string csv;
    for (const auto& [key, totals] : groups_) {
      csv += fmt::format("{},{},{},{},{}\n", key, totals.flights, totals.delay, totals.longest,
                         totals.last_date);
    }
    return csv;
  }

 private:
  std::map<std::string, Totals> groups_;
};

TEST(Flights, SentWithCurlToOneNodeGiveTheRightAnswersOnAllThree) {
  if (!std::filesystem::exists(kFlights)) GTEST_SKIP() << kFlights << " is absent";
  const ScratchDirectory scratch;
  const std::string path = scratch.path() + "/flights.csv";
  ASSERT_EQ(Process({"xz", "-dc", kFlights}, path).Wait(), 0);

  Expected by_origin;
  Expected late_by_day_and_destination;
  std::ifstream file(path);
  std::array<std::string, 5> fields;
  std::getline(file, fields[0]);
  while (file.peek() != EOF) {
    for (std::string& field : fields)
      std::getline(file, field, &field == &fields.back() ? '\n' : ',');
    by_origin.Add(fields[3], fields);
    if (std::stol(fields[1]) > 60)
      late_by_day_and_destination.Add(fields[0].substr(0, 10) + "," + fields[4], fields);
  }

  Cluster cluster(3);
  ASSERT_EQ(Outcome(cluster[0].Sql("CREATE TABLE flights (date timestamp, delay int, distance int, "
                                   "origin text, destination text)")),
            "200");
  for (size_t attempt = 0; attempt < 2; ++attempt) {
    const std::string url =
        "http://" + cluster[1 + attempt].address() + "/v1/load/flights?label=flights";
    const HttpReply reply{
        .body =
            RunToEnd({"curl", "-sS", "--noproxy", "*", "--data-binary", "@" + path, url}).output};
    ASSERT_EQ(At(reply, "/rows_loaded"), "3000000") << reply.body;
    EXPECT_EQ(At(reply, "/duplicate"), attempt > 0 ? "true" : "false");
  }

  const auto verify = [&] {
    constexpr std::string_view kTarget = "/v1/sql?format=csv&header=false";
    const std::string totals = "count(*), sum(delay), max(distance), max(date) FROM flights";
    for (const NodeProcess& node : cluster) {
      EXPECT_EQ(node.Post(kTarget, "SELECT origin, " + totals + " GROUP BY 1 ORDER BY 1").body,
                by_origin.Csv());
      EXPECT_TRUE(node.Post(kTarget, "SELECT date::date, destination, " + totals +
                                         " WHERE delay > 60 GROUP BY 1, 2 ORDER BY 1, 2")
                      .body == late_by_day_and_destination.Csv());
    }
  };
  verify();
  for (NodeProcess& node : cluster) node.Kill();
  cluster.StartAll();
  verify();
}

}  // namespace
}  // namespace colonnade::test
