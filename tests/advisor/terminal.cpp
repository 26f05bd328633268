// A mock MetaTrader 5 terminal around the Expert Advisor. It obeys one command a line, until `sync` asks it
// to flush, and prints what happens. Its Common\Files is the working folder.
#include "mql5.h"

// As members, the advisor's globals start afresh with each restart.
struct Advisor {
#include "advisor.inc"
};

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <iostream>
#include <map>
#include <sys/stat.h>

string _Symbol = "EURJPY";
ENUM_TIMEFRAMES _Period = PERIOD_D1;
int _Digits = 3;
double _Point = 0.001;

struct Position { ulong ticket; string symbol; long magic; double lots, sl, tp; datetime time; };  // short: lots < 0
struct Deal { ulong position; string symbol; long magic; ENUM_DEAL_ENTRY entry; datetime time; };
struct Waiting { MqlTradeRequest request; datetime due; };

std::map<string, string> options = {{"hedging", "1"}, {"synchronized", "1"}};
std::map<string, double> global_variables;
std::vector<MqlRates> bars;
std::vector<Position> positions;
std::vector<Deal> deals, selected_deals;
std::vector<Waiting> waiting;
std::vector<FILE *> files;
Position selected;
MqlTradeRequest selected_order;
MqlTick quote;
datetime now;
ulong last_ticket;
bool timer_is_on;

double option(const string &name) { return options.count(name) ? std::stod(options[name]) : 0; }
void require(bool condition, const char *fault) {
  if (!condition) std::cerr << fault << "\n", std::exit(1);
}

// ---- The language

template <typename T> void ZeroMemory(T &variable) { variable = T{}; }
template <typename T> int ArraySize(const Array<T> &array) { return array.items.size(); }
template <typename T> int ArrayResize(Array<T> &array, int size, int) { return array.items.resize(size), size; }
int ArrayBsearch(const Array<long> &array, long value) {
  return std::max<int>(0, std::upper_bound(array.items.begin(), array.items.end(), value) - array.items.begin() - 1);
}
double MathAbs(double value) { return std::fabs(value); }
double MathFloor(double value) { return std::floor(value); }
double MathRound(double value) { return std::round(value); }
double MathMax(double a, double b) { return std::max(a, b); }
double NormalizeDouble(double value, int digits) { return StringToDouble(DoubleToString(value, digits)); }
int StringLen(string text) { return text.size(); }
int StringFind(string text, string part, int start) { return (int)text.find(part, start); }
string StringSubstr(string text, int start, int length) { return text.substr(start, length); }
int StringCompare(const string &a, const string &b, bool exact) { return (exact ? strcmp : strcasecmp)(a.c_str(), b.c_str()); }
int StringSplit(const string text, const ushort separator, Array<string> &parts) {
  parts.items.assign(!text.empty(), "");
  for (char letter : text) letter == separator ? parts.items.push_back("") : parts.items.back().push_back(letter);
  return parts.items.size();
}
double StringToDouble(string text) { return std::atof(text.c_str()); }
datetime StringToTime(const string text) {
  std::tm parts{};
  require(strptime(text.c_str(), "%Y.%m.%d %H:%M", &parts), "not a time");
  return timegm(&parts);
}
string IntegerToString(long number) { return std::to_string(number); }
string DoubleToString(double value, int digits) {
  char text[64];
  return std::snprintf(text, sizeof text, "%.*f", digits, value), text;
}
string TimeToString(datetime time, int mode) {
  char text[64];
  auto pattern = mode == TIME_DATE ? "%Y.%m.%d" : mode == TIME_SECONDS ? "%H:%M:%S" : "%Y.%m.%d %H:%M";
  return std::strftime(text, sizeof text, pattern, std::gmtime(&time)), text;
}
string EnumToString(ENUM_TIMEFRAMES period) { return period == PERIOD_D1 ? "PERIOD_D1" : "PERIOD_H4"; }

// ---- The terminal

void Print(string text) { std::cout << "said," << now << "," << text << "\n"; }
void Comment(string) {}
int MQLInfoInteger(int) { return option("tester"); }
int TerminalInfoInteger(int) { return !option("offline"); }
datetime GlobalVariableSet(string name, double value) { return global_variables[name] = value, now; }
double GlobalVariableGet(string name) { return global_variables[name]; }
bool EventSetTimer(int) { return timer_is_on = true; }
void EventKillTimer() { timer_is_on = false; }
datetime TimeTradeServer() { return now; }
int PeriodSeconds(ENUM_TIMEFRAMES) { return _Period == PERIOD_D1 ? 86400 : 14400; }

string path_of(string name, int flags) {
  require(flags & FILE_COMMON, "a file outside the common folder");
  std::replace(name.begin(), name.end(), '\\', '/');
  return name;
}
bool FolderCreate(string name, int flags) { return mkdir(path_of(name, flags).c_str(), 0777), true; }
int FileOpen(string name, int flags) {
  require(flags & FILE_ANSI && flags & FILE_TXT, "a file read or written as UTF-16");
  if (flags & FILE_WRITE) FolderCreate(name.substr(0, name.rfind('\\')), flags);
  files.push_back(std::fopen(path_of(name, flags).c_str(), flags & FILE_WRITE ? "wb" : "rb"));
  return files.back() ? files.size() - 1 : INVALID_HANDLE;
}
void FileClose(int file) { std::fclose(files.at(file)); }
bool FileIsEnding(int file) { return std::ungetc(std::fgetc(files.at(file)), files.at(file)) == EOF; }
string FileReadString(int file) {
  string line;
  for (int letter; (letter = std::fgetc(files.at(file))) != EOF; line += letter)
    if (letter == '\r') return std::fgetc(files.at(file)), line;
  return line;
}
uint FileWriteString(int file, const string text) {
  return option("disk_full") ? 0 : std::fwrite(text.data(), 1, text.size(), files.at(file));
}
bool FileMove(const string from, int from_flags, const string to, int to_flags) {
  require(to_flags & FILE_REWRITE, "a move that cannot replace");
  return std::rename(path_of(from, from_flags).c_str(), path_of(to, to_flags).c_str()) == 0;
}

MqlRates bar_at(int shift) { return shift >= 0 && shift < (int)bars.size() ? bars[bars.size() - 1 - shift] : MqlRates{}; }
long SeriesInfoInteger(string, ENUM_TIMEFRAMES, ENUM_SERIES_INFO_INTEGER) { return option("synchronized"); }
datetime iTime(const string, ENUM_TIMEFRAMES, int shift) { return bar_at(shift).time; }
double iHigh(const string, ENUM_TIMEFRAMES, int shift) { return bar_at(shift).high; }
double iLow(const string, ENUM_TIMEFRAMES, int shift) { return bar_at(shift).low; }
int iBarShift(const string, ENUM_TIMEFRAMES, datetime time, bool) {
  for (int shift = 0; shift < (int)bars.size(); shift++)
    if (bar_at(shift).time <= time) return shift;
  return -1;
}
int CopyRates(string, ENUM_TIMEFRAMES, int latest, int count, Array<MqlRates> &rates) {
  int stop = (int)bars.size() - latest;
  if (stop <= 0) return -1;
  rates.items.assign(bars.begin() + std::max(0, stop - count), bars.begin() + stop);
  return rates.items.size();
}

long AccountInfoInteger(ENUM_ACCOUNT_INFO_INTEGER property) {
  if (property == ACCOUNT_TRADE_MODE) return option("real") ? ACCOUNT_TRADE_MODE_REAL : ACCOUNT_TRADE_MODE_DEMO;
  return option("hedging") ? ACCOUNT_MARGIN_MODE_RETAIL_HEDGING : ACCOUNT_MARGIN_MODE_RETAIL_NETTING;
}
long SymbolInfoInteger(string, ENUM_SYMBOL_INFO_INTEGER) { return SYMBOL_FILLING_IOC; }
double SymbolInfoDouble(string, ENUM_SYMBOL_INFO_DOUBLE property) {
  if (property == SYMBOL_TRADE_TICK_SIZE) return _Point;
  return property == SYMBOL_TRADE_CONTRACT_SIZE ? 100000 : property == SYMBOL_VOLUME_MAX ? 100 : 0.01;
}
string SymbolInfoString(string name, ENUM_SYMBOL_INFO_STRING property) {
  return name.substr(property == SYMBOL_CURRENCY_BASE ? 0 : 3, 3);
}
bool SymbolInfoTick(string, MqlTick &tick) { return tick = quote, true; }

int PositionsTotal() { return positions.size(); }
ulong PositionGetTicket(int index) { return index < PositionsTotal() ? (selected = positions[index]).ticket : 0; }
bool PositionSelect(string symbol) {
  for (auto &position : positions)
    if (position.symbol == symbol) return selected = position, true;
  return false;
}
long PositionGetInteger(ENUM_POSITION_PROPERTY_INTEGER property) {
  if (property == POSITION_TYPE) return selected.lots > 0 ? POSITION_TYPE_BUY : POSITION_TYPE_SELL;
  return property == POSITION_TIME ? selected.time : property == POSITION_MAGIC ? selected.magic : selected.ticket;
}
double PositionGetDouble(ENUM_POSITION_PROPERTY_DOUBLE property) {
  return property == POSITION_VOLUME ? std::fabs(selected.lots) : property == POSITION_SL ? selected.sl : selected.tp;
}
string PositionGetString(ENUM_POSITION_PROPERTY_STRING) { return selected.symbol; }

// An order that timed out is on its way, though the terminal does not list it.
int OrdersTotal() { return option("timeout") ? 0 : waiting.size(); }
ulong OrderGetTicket(int index) { return selected_order = waiting.at(index).request, index + 1; }
long OrderGetInteger(ENUM_ORDER_PROPERTY_INTEGER) { return selected_order.magic; }
string OrderGetString(ENUM_ORDER_PROPERTY_STRING) { return selected_order.symbol; }

template <typename Test> bool select_deals(Test test) {
  selected_deals.clear();
  std::copy_if(deals.begin(), deals.end(), std::back_inserter(selected_deals), test);
  return true;
}
bool HistorySelect(datetime from, datetime to) { return select_deals([=](Deal &deal) { return from <= deal.time && deal.time <= to; }); }
bool HistorySelectByPosition(long ticket) { return select_deals([=](Deal &deal) { return (long)deal.position == ticket; }); }
int HistoryDealsTotal() { return selected_deals.size(); }
ulong HistoryDealGetTicket(int index) { return index + 1; }
long HistoryDealGetInteger(ulong ticket, ENUM_DEAL_PROPERTY_INTEGER property) {
  return property == DEAL_ENTRY ? selected_deals.at(ticket - 1).entry : selected_deals.at(ticket - 1).magic;
}
string HistoryDealGetString(ulong ticket, ENUM_DEAL_PROPERTY_STRING) { return selected_deals.at(ticket - 1).symbol; }

// ---- The broker

Position *position_with(ulong ticket) {
  for (auto &position : positions)
    if (position.ticket == ticket) return &position;
  return nullptr;
}

bool is_level_met(double lots, double sl, double tp) {
  double side = lots > 0 ? 1 : -1, price = lots > 0 ? quote.bid : quote.ask;
  return (sl && side * price <= side * sl) || (tp && side * price >= side * tp);
}

double signed_lots(const MqlTradeRequest &request) { return request.type == ORDER_TYPE_BUY ? request.volume : -request.volume; }

// Without a ticket it opens a position, or on a netting account changes the symbol's only one.
void book(const string &cause, const string &symbol, long magic, ulong ticket, double lots, double sl, double tp) {
  if (!ticket && !option("hedging") && PositionSelect(symbol)) ticket = selected.ticket;
  if (!ticket) positions.push_back({ticket = ++last_ticket, symbol, magic, 0, sl, tp, now});
  Position *position = position_with(ticket);
  if (!position) return;
  bool enters = position->lots * lots >= 0;
  deals.push_back({ticket, symbol, magic, enters ? DEAL_ENTRY_IN : DEAL_ENTRY_OUT, now});
  std::cout << "deal," << now << "," << cause << "," << position->magic << "," << enters << "," << lots << "\n";
  position->lots = NormalizeDouble(position->lots + lots, 8);
  if (position->lots == 0) positions.erase(positions.begin() + (position - positions.data()));
}

void fill(const MqlTradeRequest &request, double share) {
  double lots = NormalizeDouble(signed_lots(request) * share, 2);
  book("advisor", request.symbol, request.magic, request.position, lots, request.sl, request.tp);
}

uint answer(const MqlTradeRequest &request) {
  long minute = now % 86400 / 60;
  if (option("shut_at_midnight") && (minute < 15 || minute >= 23 * 60 + 55)) return TRADE_RETCODE_MARKET_CLOSED;
  Position *position = position_with(request.position);
  if (request.position && !position) return TRADE_RETCODE_POSITION_CLOSED;
  if (request.action == TRADE_ACTION_SLTP) {
    if (is_level_met(position->lots, request.sl, request.tp)) return TRADE_RETCODE_INVALID_STOPS;
    return position->sl = request.sl, position->tp = request.tp, TRADE_RETCODE_DONE;
  }
  if (request.type_filling != ORDER_FILLING_IOC) return TRADE_RETCODE_INVALID_FILL;
  if (request.volume <= 0 || request.volume != NormalizeDouble(request.volume, 2)) return TRADE_RETCODE_INVALID_VOLUME;
  if (is_level_met(signed_lots(request), request.sl, request.tp)) return TRADE_RETCODE_INVALID_STOPS;
  if (option("fill_seconds")) {
    waiting.push_back({request, now + (long)option("fill_seconds")});
    return option("timeout") ? TRADE_RETCODE_TIMEOUT : TRADE_RETCODE_PLACED;
  }
  bool in_part = option("partial_closes") && position && request.volume > 0.05;
  return fill(request, in_part ? 0.5 : 1), in_part ? TRADE_RETCODE_DONE_PARTIAL : TRADE_RETCODE_DONE;
}

// It returns true for a request that reached the server, whatever became of it.
bool OrderSend(MqlTradeRequest &request, MqlTradeResult &result) {
  result.retcode = answer(request);
  std::cout << "sent," << now << "," << result.retcode << "\n";
  return result.retcode != TRADE_RETCODE_TIMEOUT;
}

void take_tick() {
  datetime start = now - now % PeriodSeconds();
  if (bars.empty() || bars.back().time != start) bars.push_back({start, quote.bid, quote.bid, quote.bid, 0, 0, 4, 0});
  MqlRates &bar = bars.back();
  bar.high = std::max(bar.high, quote.bid), bar.low = std::min(bar.low, quote.bid), bar.close = quote.bid;
  bar.tick_volume++;
  for (; !waiting.empty() && waiting[0].due <= now; waiting.erase(waiting.begin())) fill(waiting[0].request, 1);
  for (auto position : std::vector<Position>(positions))
    if (position.symbol == _Symbol && is_level_met(position.lots, position.sl, position.tp))
      book("level", _Symbol, position.magic, position.ticket, -position.lots, 0, 0);
}

int main() {
  Advisor *advisor = nullptr;
  for (string command, name; std::cin >> command;) {
    if (command == "set") {
      std::cin >> name, std::cin >> options[name];
    } else if (command == "start") {
      if (advisor) advisor->OnDeinit(0);
      delete advisor;
      if (options.count("symbol")) _Symbol = options["symbol"];
      _Period = option("four_hours") ? PERIOD_H4 : PERIOD_D1;
      advisor = new Advisor;
#define INPUT(name) if (options.count(#name)) advisor->name = option(#name)
      INPUT(AllowRealAccount); INPUT(MagicNumber); INPUT(FixedLots); INPUT(MaxSpreadPoints); INPUT(BarsToWrite);
      if (advisor->OnInit() != INIT_SUCCEEDED) delete advisor, advisor = nullptr;
    } else if (command == "tick") {
      std::cin >> now >> quote.bid >> quote.ask;
      quote.time = now, take_tick();
      if (advisor) advisor->OnTick();
    } else if (command == "timer") {
      std::cin >> now;
      if (advisor && timer_is_on) advisor->OnTimer();
    } else if (command == "other") {
      long magic; double lots;
      std::cin >> name >> magic >> lots;
      book("other", name, magic, 0, lots, 0, 0);
    } else if (command == "look") {
      double lots = 0, sl = 0, tp = 0;
      for (auto &position : positions)
        if (position.symbol == _Symbol && position.magic == Advisor().MagicNumber) lots += position.lots, sl = position.sl, tp = position.tp;
      std::cout << "held," << now << "," << lots << "," << DoubleToString(sl, 3) << "," << DoubleToString(tp, 3) << "\n";
    } else {
      require(command == "sync", "no such command");
      std::cout << "synced" << std::endl;
    }
  }
}
