#include "catalog/settings.h"

#include <gtest/gtest.h>

#include "test/support/results.h"

namespace colonnade::catalog {
namespace {

using test::CodeOf;
using test::Must;

TEST(Settings, EachIsFoundByNameAndHasAValidDefault) {
  for (const Setting* each : setting::kAll) {
    EXPECT_EQ(Must(FindSetting(each->name)), each);
    for (const std::string_view text : {each->default_value, each->least, each->most}) {
      EXPECT_EQ(CodeOf(ParseSetting(*each, text)), "ok") << each->name;
    }
  }
  EXPECT_EQ(CodeOf(FindSetting("flush")), "42704");
}

TEST(Settings, UnitsScaleTheNumber) {
  EXPECT_EQ(Must(ParseSetting(setting::kReplaceDeadAfter, "10s")), 10'000U);
  EXPECT_EQ(Must(ParseSetting(setting::kReplaceDeadAfter, "2 min")), 120'000U);
  EXPECT_EQ(Must(ParseSetting(setting::kFlushBytes, "3MB")), 3U << 20);
}

TEST(Settings, RefusesWhatIsMalformedOrOutOfRange) {
  for (const char* text : {"", "10", "s", "-1s", "1.5s", "10ms", "366d", "18446744073709551615d"}) {
    EXPECT_EQ(CodeOf(ParseSetting(setting::kReplaceDeadAfter, text)), "22023") << text;
  }
}

TEST(Settings, AUrlNeedsAHostAndAPossiblePort) {
  for (const char* text : {"", "http://h", "http://h:80/a:b", "http://[::1]/", "http://[::1]:80"})
    EXPECT_EQ(CodeOf(ParseSetting(setting::kAlertWebhook, text)), "ok") << text;
  for (const char* text :
       {"h", "http:///", "http://:80", "http://h:", "http://h:99999/", "http://h:8x"})
    EXPECT_EQ(CodeOf(ParseSetting(setting::kAlertWebhook, text)), "22023") << text;
}

TEST(Settings, TheCatalogOverridesTheDefault) {
  Catalog catalog;
  EXPECT_EQ(SettingDuration(catalog, setting::kReplaceDeadAfter), std::chrono::minutes(5));
  catalog.settings.Set("replace_dead_after", "7s");
  EXPECT_EQ(SettingDuration(catalog, setting::kReplaceDeadAfter), std::chrono::seconds(7));
}

}  // namespace
}  // namespace colonnade::catalog
