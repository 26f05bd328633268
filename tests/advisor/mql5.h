// The part of MQL5 that the Expert Advisor may use. Every name and signature is from MetaQuotes' Reference.
#include <string>
#include <vector>

using string = std::string;
using datetime = long;
using ulong = unsigned long;
using uint = unsigned int;
using ushort = unsigned short;

// A dynamic array. As in MQL5, an index out of range ends the program.
template <typename T> struct Array {
  std::vector<T> items;
  T &operator[](int index) { return items.at(index); }
};

enum ENUM_TIMEFRAMES { PERIOD_CURRENT = 0, PERIOD_H4 = 16388, PERIOD_D1 = 16408, PERIOD_MN1 = 49153 };
enum ENUM_INIT_RETCODE { INIT_SUCCEEDED, INIT_FAILED, INIT_PARAMETERS_INCORRECT };
enum ENUM_MQL_INFO_INTEGER { MQL_TESTER };
enum ENUM_TERMINAL_INFO_INTEGER { TERMINAL_CONNECTED };
enum ENUM_SERIES_INFO_INTEGER { SERIES_SYNCHRONIZED };
enum ENUM_ACCOUNT_INFO_INTEGER { ACCOUNT_TRADE_MODE, ACCOUNT_MARGIN_MODE };
enum ENUM_ACCOUNT_TRADE_MODE { ACCOUNT_TRADE_MODE_DEMO, ACCOUNT_TRADE_MODE_CONTEST, ACCOUNT_TRADE_MODE_REAL };
enum ENUM_ACCOUNT_MARGIN_MODE {
  ACCOUNT_MARGIN_MODE_RETAIL_NETTING, ACCOUNT_MARGIN_MODE_EXCHANGE, ACCOUNT_MARGIN_MODE_RETAIL_HEDGING
};
enum ENUM_SYMBOL_INFO_INTEGER { SYMBOL_FILLING_MODE };
enum ENUM_SYMBOL_INFO_DOUBLE {
  SYMBOL_TRADE_TICK_SIZE, SYMBOL_TRADE_CONTRACT_SIZE, SYMBOL_VOLUME_MIN, SYMBOL_VOLUME_MAX, SYMBOL_VOLUME_STEP
};
enum ENUM_SYMBOL_INFO_STRING { SYMBOL_CURRENCY_BASE, SYMBOL_CURRENCY_PROFIT };
enum ENUM_POSITION_PROPERTY_INTEGER { POSITION_TIME, POSITION_TYPE, POSITION_MAGIC, POSITION_IDENTIFIER };
enum ENUM_POSITION_PROPERTY_DOUBLE { POSITION_VOLUME, POSITION_SL, POSITION_TP };
enum ENUM_POSITION_PROPERTY_STRING { POSITION_SYMBOL };
enum ENUM_POSITION_TYPE { POSITION_TYPE_BUY, POSITION_TYPE_SELL };
enum ENUM_ORDER_PROPERTY_INTEGER { ORDER_MAGIC };
enum ENUM_ORDER_PROPERTY_STRING { ORDER_SYMBOL };
enum ENUM_ORDER_TYPE { ORDER_TYPE_BUY, ORDER_TYPE_SELL };
enum ENUM_ORDER_TYPE_FILLING { ORDER_FILLING_FOK, ORDER_FILLING_IOC, ORDER_FILLING_RETURN };
enum ENUM_DEAL_PROPERTY_INTEGER { DEAL_ENTRY, DEAL_MAGIC };
enum ENUM_DEAL_PROPERTY_STRING { DEAL_SYMBOL };
enum ENUM_DEAL_ENTRY { DEAL_ENTRY_IN, DEAL_ENTRY_OUT, DEAL_ENTRY_INOUT };
enum ENUM_TRADE_REQUEST_ACTIONS { TRADE_ACTION_DEAL = 1, TRADE_ACTION_SLTP = 6 };

const int INVALID_HANDLE = -1;
const int FILE_READ = 1, FILE_WRITE = 2, FILE_TXT = 16, FILE_ANSI = 32, FILE_SHARE_READ = 128,
          FILE_SHARE_WRITE = 256, FILE_REWRITE = 512, FILE_COMMON = 4096;
const int TIME_DATE = 1, TIME_MINUTES = 2, TIME_SECONDS = 4;
const int SYMBOL_FILLING_FOK = 1, SYMBOL_FILLING_IOC = 2;
const uint TRADE_RETCODE_PLACED = 10008, TRADE_RETCODE_DONE = 10009, TRADE_RETCODE_DONE_PARTIAL = 10010,
           TRADE_RETCODE_TIMEOUT = 10012, TRADE_RETCODE_INVALID_VOLUME = 10014,
           TRADE_RETCODE_INVALID_STOPS = 10016, TRADE_RETCODE_MARKET_CLOSED = 10018,
           TRADE_RETCODE_INVALID_FILL = 10030, TRADE_RETCODE_CONNECTION = 10031,
           TRADE_RETCODE_POSITION_CLOSED = 10036;

struct MqlTick { datetime time; double bid, ask; };
struct MqlRates { datetime time; double open, high, low, close; long tick_volume; int spread; long real_volume; };
struct MqlTradeResult { uint retcode; };
struct MqlTradeRequest {
  ENUM_TRADE_REQUEST_ACTIONS action;
  ulong magic;
  string symbol;
  double volume, price, sl, tp;
  ulong deviation;
  ENUM_ORDER_TYPE type;
  ENUM_ORDER_TYPE_FILLING type_filling;
  string comment;
  ulong position;
};

extern string _Symbol;
extern ENUM_TIMEFRAMES _Period;
extern int _Digits;
extern double _Point;

template <typename T> void ZeroMemory(T &variable);
template <typename T> int ArraySize(const Array<T> &array);
template <typename T> int ArrayResize(Array<T> &array, int new_size, int reserve_size = 0);
int ArrayBsearch(const Array<long> &array, long value);

double MathAbs(double value);
double MathFloor(double value);
double MathRound(double value);
double MathMax(double value1, double value2);
double NormalizeDouble(double value, int digits);

int StringLen(string string_value);
int StringFind(string string_value, string match_substring, int start_pos = 0);
string StringSubstr(string string_value, int start_pos, int length = -1);
int StringCompare(const string &string1, const string &string2, bool case_sensitive = true);
int StringSplit(const string string_value, const ushort separator, Array<string> &result);
double StringToDouble(string value);
datetime StringToTime(const string time_string);
string IntegerToString(long number);
string DoubleToString(double value, int digits = 8);
string TimeToString(datetime value, int mode = TIME_DATE | TIME_MINUTES);
string EnumToString(ENUM_TIMEFRAMES value);

void Print(string argument);
void Comment(string argument);
int MQLInfoInteger(int property_id);
int TerminalInfoInteger(int property_id);
datetime GlobalVariableSet(string name, double value);
double GlobalVariableGet(string name);
bool EventSetTimer(int seconds);
void EventKillTimer();
datetime TimeTradeServer();
int PeriodSeconds(ENUM_TIMEFRAMES period = PERIOD_CURRENT);

int FileOpen(string file_name, int open_flags);
void FileClose(int file_handle);
bool FileIsEnding(int file_handle);
string FileReadString(int file_handle);
uint FileWriteString(int file_handle, const string text_string);
bool FileMove(const string src_file_name, int common_flag, const string dst_file_name, int mode_flags);
bool FolderCreate(string folder_name, int common_flag = 0);

long SeriesInfoInteger(string symbol_name, ENUM_TIMEFRAMES timeframe, ENUM_SERIES_INFO_INTEGER prop_id);
datetime iTime(const string symbol, ENUM_TIMEFRAMES timeframe, int shift);
double iHigh(const string symbol, ENUM_TIMEFRAMES timeframe, int shift);
double iLow(const string symbol, ENUM_TIMEFRAMES timeframe, int shift);
int iBarShift(const string symbol, ENUM_TIMEFRAMES timeframe, datetime time, bool exact = false);
int CopyRates(string symbol_name, ENUM_TIMEFRAMES timeframe, int start_pos, int count, Array<MqlRates> &rates_array);

long AccountInfoInteger(ENUM_ACCOUNT_INFO_INTEGER property_id);
long SymbolInfoInteger(string name, ENUM_SYMBOL_INFO_INTEGER prop_id);
double SymbolInfoDouble(string name, ENUM_SYMBOL_INFO_DOUBLE prop_id);
string SymbolInfoString(string name, ENUM_SYMBOL_INFO_STRING prop_id);
bool SymbolInfoTick(string symbol, MqlTick &tick);

int PositionsTotal();
ulong PositionGetTicket(int index);
bool PositionSelect(string symbol);
long PositionGetInteger(ENUM_POSITION_PROPERTY_INTEGER property_id);
double PositionGetDouble(ENUM_POSITION_PROPERTY_DOUBLE property_id);
string PositionGetString(ENUM_POSITION_PROPERTY_STRING property_id);

int OrdersTotal();
ulong OrderGetTicket(int index);
long OrderGetInteger(ENUM_ORDER_PROPERTY_INTEGER property_id);
string OrderGetString(ENUM_ORDER_PROPERTY_STRING property_id);
bool OrderSend(MqlTradeRequest &request, MqlTradeResult &result);

bool HistorySelect(datetime from_date, datetime to_date);
bool HistorySelectByPosition(long position_id);
int HistoryDealsTotal();
ulong HistoryDealGetTicket(int index);
long HistoryDealGetInteger(ulong ticket_number, ENUM_DEAL_PROPERTY_INTEGER property_id);
string HistoryDealGetString(ulong ticket_number, ENUM_DEAL_PROPERTY_STRING property_id);
