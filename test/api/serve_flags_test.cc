#include "node/cli/serve_flags.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "test/support/results.h"

namespace colonnade::node {
namespace {

using test::Must;
using testing::HasSubstr;

// "advertised on first-endpoint", or the error.
std::string Placement(const ServeFlags& flags) {
  const Result<ServeConfig> config = Interpret(flags);
  if (!config.ok()) return config.error().message();
  return config->advertised.ToString() + " on " + config->listen.front().ToAddress().ToString();
}

TEST(ServeFlags, PlaceTheNode) {
  EXPECT_EQ(Placement({}), "127.0.0.1:7400 on 127.0.0.1:7400");
  EXPECT_EQ(Placement({.listen = "7401"}), "127.0.0.1:7401 on 127.0.0.1:7401");
  EXPECT_EQ(Placement({.listen = "127.0.0.2:1", .advertise = "db"}), "db:1 on 127.0.0.2:1");
  EXPECT_EQ(Placement({.join = {"127.0.0.1:1"}}), "127.0.0.1:7400 on 127.0.0.1:7400");
  EXPECT_EQ(Placement({.peers = {"127.0.0.2"}}), "127.0.0.2:7400 on 127.0.0.2:7400");
  EXPECT_EQ(Placement({.peers = {"localhost:1", "localhost:2"}, .listen = "127.0.0.1:2"}),
            "localhost:2 on 127.0.0.1:2");
  EXPECT_EQ(
      Placement({.peers = {"127.0.0.1:1", "127.0.0.1:2"}, .listen = "0.0.0.0:2", .insecure = true}),
      "127.0.0.1:2 on 0.0.0.0:2");
}

TEST(ServeFlags, SayWhatIsWrong) {
  EXPECT_THAT(Placement({.listen = "0.0.0.0"}), HasSubstr("--insecure"));
  EXPECT_THAT(Placement({.peers = {"127.0.0.1:1", "127.0.0.1:2"}}), HasSubstr("both"));
  EXPECT_THAT(Placement({.peers = {"127.0.0.1:1"}, .listen = "2"}),
              HasSubstr("does not include 127.0.0.1:2"));
  EXPECT_THAT(Placement({.peers = {"127.0.0.1", "127.0.0.1:7400"}}), HasSubstr("twice"));
  EXPECT_THAT(Placement({.peers = {"0.0.0.0"}}), HasSubstr("no node can be reached"));
  EXPECT_THAT(Placement({.peers = {"1"}, .join = {"2"}}), HasSubstr("only one"));
  EXPECT_THAT(Placement({.observer = true}), HasSubstr("needs --join"));
}

TEST(ServeFlags, ReadSizes) {
  EXPECT_EQ(Must(ParseByteSize("2GiB")), size_t{2} << 30);
  EXPECT_EQ(Must(ParseByteSize("1.5 gb")), 1'500'000'000);
  EXPECT_EQ(Must(ParseByteSize("512m")), size_t{512} << 20);
  EXPECT_EQ(Must(ParseByteSize("1000")), 1000);
  for (const char* bad : {"", "GiB", "-1GiB", "1XB", "nan", "inf", "99999999999TiB"}) {
    EXPECT_FALSE(ParseByteSize(bad).ok()) << bad;
  }
}

}  // namespace
}  // namespace colonnade::node
