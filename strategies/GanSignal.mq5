// Holds the position that gansignal's file of votes asks for, and writes its closed bars for gansignal to read.
// docs/metatrader.md has the steps. It has been tested against a mock terminal, not compiled by MetaEditor.
#property description "Trades the votes of python -m gansignal.vote"
#property version "1.00"

input bool   AllowRealAccount = false;  // Also trade an account that is not a demo
input long   MagicNumber      = 581581; // Marks its positions; give each chart of a symbol its own
input double FixedLots        = 0;      // Lots for every entry; 0 takes the file's size
input int    MaxSpreadPoints  = 0;      // An entry waits while the spread is wider; 0 is off
input int    SlippagePoints   = 20;     // How far from the quote an order may fill
input int    BarsToWrite      = 5000;   // Closed bars to write for gansignal; 0 writes none
input string SymbolInFiles    = "";     // The symbol as gansignal names it, if that differs
input string VotesFile        = "";     // Under Common\Files; gansignal\votes_SYMBOL_TIMEFRAME.csv by default

#define READ_SECONDS    5    // between looks for a missing row
#define WRITE_SECONDS   60   // between writes of the bars, until their vote comes
#define RETRY_SECONDS   15   // after an order that the server answered
#define UNKNOWN_SECONDS 180  // after one that may yet be filled

// What to hold through the bar that follows the one that cast the vote.
struct Row
  {
   double   units;   // negative for a short
   double   stop;    // prices; 0 is none
   double   target;
   datetime since;   // the bar whose order began this trade
  };

long     row_times[];
Row      rows[];
datetime next_read   = 0;
datetime next_write  = 0;
datetime written_bar = 0;
string   last_said   = "";

void Say(const string text)
  {
   if(text == last_said)
      return;
   last_said = text;
   Print(text);
   Comment(text);
  }

// ---- Files

// A pair goes by its two currencies, without the broker's suffix.
string PlainSymbol()
  {
   if(StringLen(SymbolInFiles) > 0)
      return SymbolInFiles;
   string pair = SymbolInfoString(_Symbol, SYMBOL_CURRENCY_BASE) + SymbolInfoString(_Symbol, SYMBOL_CURRENCY_PROFIT);
   return StringLen(pair) == 6 && StringFind(_Symbol, pair) >= 0 ? pair : _Symbol;
  }

string TimeframeName()
  {
   return StringSubstr(EnumToString((ENUM_TIMEFRAMES)_Period), StringLen("PERIOD_"));
  }

string ChartFileName()
  {
   return PlainSymbol() + "_" + TimeframeName() + ".csv";
  }

string VotesPath()
  {
   return StringLen(VotesFile) > 0 ? VotesFile : "gansignal\\votes_" + ChartFileName();
  }

// Returns what is wrong with the file, or "".
string ReadRows(const int file)
  {
   string expected = "gansignal votes,1," + PlainSymbol() + "," + TimeframeName();
   string heading = FileReadString(file);
   if(StringCompare(heading, expected, false) != 0)
      return "begins with '" + heading + "', not '" + expected + "'";
   FileReadString(file); // time,vote,units,stop,target,since
   string cells[];
   for(int count = 0; !FileIsEnding(file); count++)
     {
      string line = FileReadString(file);
      if(line == "end")
         return "";
      if(StringSplit(line, ',', cells) != 6)
         break;
      ArrayResize(row_times, count + 1, 10000);
      ArrayResize(rows, count + 1, 10000);
      row_times[count]   = (long)StringToTime(cells[0]);
      rows[count].units  = StringToDouble(cells[2]);
      rows[count].stop   = StringToDouble(cells[3]);
      rows[count].target = StringToDouble(cells[4]);
      rows[count].since  = StringToTime(cells[5]);
     }
   return "is not whole";
  }

string ReadVotes()
  {
   ArrayResize(row_times, 0);
   int file = FileOpen(VotesPath(), FILE_READ | FILE_TXT | FILE_ANSI | FILE_COMMON | FILE_SHARE_READ | FILE_SHARE_WRITE);
   if(file == INVALID_HANDLE)
      return "cannot be opened";
   string fault = ReadRows(file);
   FileClose(file);
   if(StringLen(fault) > 0)
      ArrayResize(row_times, 0);
   return fault;
  }

int FindRow(const datetime bar)
  {
   if(ArraySize(row_times) == 0)
      return -1;
   int nearest = ArrayBsearch(row_times, (long)bar);
   return row_times[nearest] == (long)bar ? nearest : -1;
  }

// The bar's row, from a fresh read if need be, or -1.
int AwaitRow(const datetime bar)
  {
   if(FindRow(bar) >= 0 || TimeTradeServer() < next_read)
      return FindRow(bar);
   string fault = ReadVotes();
   // In the tester the file never changes, and reading it at every tick would take hours.
   next_read = TimeTradeServer() + (MQLInfoInteger(MQL_TESTER) != 0 ? 30 * 86400 : READ_SECONDS);
   if(FindRow(bar) < 0)
     {
      if(StringLen(fault) == 0)
         fault = "has no row for the bar of " + TimeToString(bar);
      Say("Doing nothing: " + VotesPath() + " " + fault + ".");
     }
   return FindRow(bar);
  }

// As the terminal's own export spells them, and under another name until they are whole.
bool WriteBars(const int latest)
  {
   MqlRates rates[];
   int count = CopyRates(_Symbol, _Period, latest, BarsToWrite, rates);
   if(count <= 0)
      return false;
   string draft = "gansignal\\" + ChartFileName() + ".tmp";
   int file = FileOpen(draft, FILE_WRITE | FILE_TXT | FILE_ANSI | FILE_COMMON);
   if(file == INVALID_HANDLE)
      return false;
   bool whole = FileWriteString(file, "<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>\r\n") > 0;
   for(int i = 0; i < count && whole; i++)
     {
      string line = TimeToString(rates[i].time, TIME_DATE) + "\t" + TimeToString(rates[i].time, TIME_SECONDS)
                    + "\t" + DoubleToString(rates[i].open, _Digits) + "\t" + DoubleToString(rates[i].high, _Digits)
                    + "\t" + DoubleToString(rates[i].low, _Digits) + "\t" + DoubleToString(rates[i].close, _Digits)
                    + "\t" + IntegerToString(rates[i].tick_volume) + "\t" + IntegerToString(rates[i].real_volume)
                    + "\t" + IntegerToString(rates[i].spread) + "\r\n";
      whole = (int)FileWriteString(file, line) >= StringLen(line);
     }
   FileClose(file);
   FolderCreate("gansignal\\bars", FILE_COMMON);
   return whole && FileMove(draft, FILE_COMMON, "gansignal\\bars\\" + ChartFileName(), FILE_COMMON | FILE_REWRITE);
  }

// gansignal distrusts a bar that was written before it closed by gansignal's clock, which may run behind
// the server's. So the bars are written again until their vote comes.
void KeepBarsWritten()
  {
   // No tick opens a new bar after Friday's close, so bar 0 is closed too once its time is well over.
   datetime closes = iTime(_Symbol, _Period, 0) + PeriodSeconds();
   bool over = _Period != PERIOD_MN1 && TimeTradeServer() >= closes + READ_SECONDS;
   int latest = over ? 0 : 1;
   datetime bar = iTime(_Symbol, _Period, latest);
   if(bar == written_bar && (TimeTradeServer() < next_write || AwaitRow(bar) >= 0))
      return;
   bool done = WriteBars(latest);
   written_bar = bar;
   next_write = TimeTradeServer() + (done ? WRITE_SECONDS : READ_SECONDS);
   if(!done)
      Say("Cannot write gansignal\\bars\\" + ChartFileName() + ". Trying again.");
  }

// ---- What the terminal holds

bool IsOwnOrderWaiting()
  {
   for(int i = OrdersTotal() - 1; i >= 0; i--)
      if(OrderGetTicket(i) > 0 && OrderGetString(ORDER_SYMBOL) == _Symbol && OrderGetInteger(ORDER_MAGIC) == MagicNumber)
         return true;
   return false;
  }

// Among the selected deals: whether any entered this symbol, for this program or for another.
bool HasEntry(const bool by_this_program)
  {
   for(int i = HistoryDealsTotal() - 1; i >= 0; i--)
     {
      ulong deal = HistoryDealGetTicket(i);
      long entry = HistoryDealGetInteger(deal, DEAL_ENTRY);
      if((entry == DEAL_ENTRY_IN || entry == DEAL_ENTRY_INOUT) && HistoryDealGetString(deal, DEAL_SYMBOL) == _Symbol
         && (HistoryDealGetInteger(deal, DEAL_MAGIC) == MagicNumber) == by_this_program)
         return true;
     }
   return false;
  }

// A netting account has one position for a symbol, so any order would change another program's part of it.
bool IsSymbolShared()
  {
   if(AccountInfoInteger(ACCOUNT_MARGIN_MODE) == ACCOUNT_MARGIN_MODE_RETAIL_HEDGING || !PositionSelect(_Symbol))
      return false;
   return PositionGetInteger(POSITION_MAGIC) != MagicNumber
          || !HistorySelectByPosition(PositionGetInteger(POSITION_IDENTIFIER)) || HasEntry(false);
  }

// When the row's trade could first be entered: at the open after the bar that ordered it.
datetime TradeStart(const Row &row)
  {
   int shift = iBarShift(_Symbol, _Period, row.since);
   return shift > 0 ? iTime(_Symbol, _Period, shift - 1) : row.since;
  }

// Whether this bar has met the stop or the target. Bars are bids, and a short leaves at the ask.
bool IsLevelReached(const Row &row, const MqlTick &tick)
  {
   double high = iHigh(_Symbol, _Period, 0);
   double low = iLow(_Symbol, _Period, 0);
   if(row.units > 0)
      return (row.stop > 0 && low <= row.stop) || (row.target > 0 && high >= row.target);
   return (row.stop > 0 && MathMax(high, tick.ask) >= row.stop)
          || (row.target > 0 && low + (tick.ask - tick.bid) <= row.target);
  }

// ---- Orders

double OnPriceGrid(const double price)
  {
   double step = SymbolInfoDouble(_Symbol, SYMBOL_TRADE_TICK_SIZE);
   return NormalizeDouble(step > 0 ? MathRound(price / step) * step : price, _Digits);
  }

ENUM_ORDER_TYPE_FILLING Filling()
  {
   long allowed = SymbolInfoInteger(_Symbol, SYMBOL_FILLING_MODE);
   if((allowed & SYMBOL_FILLING_FOK) != 0)
      return ORDER_FILLING_FOK;
   return (allowed & SYMBOL_FILLING_IOC) != 0 ? ORDER_FILLING_IOC : ORDER_FILLING_RETURN;
  }

// The time of the next order is one of the terminal's global variables, so that a restart does not lose it.
string PauseName()
  {
   return "gansignal " + _Symbol + " " + IntegerToString(MagicNumber);
  }

void PauseOrders(const int seconds)
  {
   GlobalVariableSet(PauseName(), (double)(TimeTradeServer() + seconds));
  }

// True only if it was carried out in full, which the result's code tells and OrderSend's own answer does not.
bool Send(MqlTradeRequest &request, const string what)
  {
   MqlTradeResult result;
   ZeroMemory(result);
   request.symbol = _Symbol;
   request.magic = (ulong)MagicNumber;
   PauseOrders(UNKNOWN_SECONDS);
   bool done = OrderSend(request, result) && result.retcode == TRADE_RETCODE_DONE;
   bool unknown = result.retcode == TRADE_RETCODE_PLACED || result.retcode == TRADE_RETCODE_TIMEOUT
                  || result.retcode == TRADE_RETCODE_CONNECTION;
   PauseOrders(unknown ? UNKNOWN_SECONDS : RETRY_SECONDS);
   if(done)
      Say(what + ": done.");
   else
      Say(what + ": the server answered " + IntegerToString(result.retcode) + ". Looking again shortly.");
   return done;
  }

void PrepareDeal(MqlTradeRequest &request, const bool buy, const double lots, const MqlTick &tick)
  {
   ZeroMemory(request);
   request.action = TRADE_ACTION_DEAL;
   request.type = buy ? ORDER_TYPE_BUY : ORDER_TYPE_SELL;
   request.price = buy ? tick.ask : tick.bid;
   request.volume = lots;
   request.deviation = (ulong)SlippagePoints;
   request.type_filling = Filling();
   request.comment = "gansignal";
  }

bool CloseSelected(const ulong ticket, const MqlTick &tick)
  {
   MqlTradeRequest request;
   PrepareDeal(request, PositionGetInteger(POSITION_TYPE) == POSITION_TYPE_SELL, PositionGetDouble(POSITION_VOLUME), tick);
   request.position = ticket;
   return Send(request, "Close #" + IntegerToString((long)ticket));
  }

bool MoveLevels(const ulong ticket, const Row &row)
  {
   MqlTradeRequest request;
   ZeroMemory(request);
   request.action = TRADE_ACTION_SLTP;
   request.position = ticket;
   request.sl = OnPriceGrid(row.stop);
   request.tp = OnPriceGrid(row.target);
   return Send(request, "Move the stop and target of #" + IntegerToString((long)ticket));
  }

void Enter(const Row &row, const MqlTick &tick)
  {
   double step = SymbolInfoDouble(_Symbol, SYMBOL_VOLUME_STEP);
   double asked = FixedLots > 0 ? FixedLots : MathAbs(row.units) / SymbolInfoDouble(_Symbol, SYMBOL_TRADE_CONTRACT_SIZE);
   double lots = NormalizeDouble(MathFloor(asked / step + 1e-6) * step, 8);
   if(lots < SymbolInfoDouble(_Symbol, SYMBOL_VOLUME_MIN) || lots > SymbolInfoDouble(_Symbol, SYMBOL_VOLUME_MAX))
     {
      Say("Not entering: the broker does not take " + DoubleToString(asked, 4) + " lots. Set FixedLots.");
      return;
     }
   if(MaxSpreadPoints > 0 && MathRound((tick.ask - tick.bid) / _Point) > MaxSpreadPoints)
     {
      Say("Waiting for the spread to narrow.");
      return;
     }
   MqlTradeRequest request;
   PrepareDeal(request, row.units > 0, lots, tick);
   request.sl = OnPriceGrid(row.stop);
   request.tp = OnPriceGrid(row.target);
   string verb = row.units > 0 ? "Buy " : "Sell ";
   Send(request, verb + DoubleToString(lots, 2) + " lots for the vote of " + TimeToString(row.since));
  }

// Brings this program's positions into line with the row. All that it knows comes from the terminal, so
// a restart changes nothing.
void Follow(const Row &row, const MqlTick &tick)
  {
   datetime start = TradeStart(row);
   bool holding = false;
   for(int i = PositionsTotal() - 1; i >= 0; i--)
     {
      ulong ticket = PositionGetTicket(i);
      if(ticket == 0 || PositionGetString(POSITION_SYMBOL) != _Symbol || PositionGetInteger(POSITION_MAGIC) != MagicNumber)
         continue;
      bool is_long = PositionGetInteger(POSITION_TYPE) == POSITION_TYPE_BUY;
      bool same_trade = (is_long ? row.units > 0 : row.units < 0) && (datetime)PositionGetInteger(POSITION_TIME) >= start;
      bool moved = MathAbs(PositionGetDouble(POSITION_SL) - OnPriceGrid(row.stop)) > _Point / 2
                   || MathAbs(PositionGetDouble(POSITION_TP) - OnPriceGrid(row.target)) > _Point / 2;
      if(holding || !same_trade || (moved && IsLevelReached(row, tick)))
        {
         if(!CloseSelected(ticket, tick))
            return;
         continue;
        }
      holding = true;
      if(moved && !MoveLevels(ticket, row))
         return;
     }
   if(holding || row.units == 0 || IsLevelReached(row, tick))
      return;
   // A trade is entered once. If it is gone, a stop, a target or the trader has closed it.
   if(HistorySelect(start, TimeTradeServer() + 86400) && !HasEntry(true))
      Enter(row, tick);
  }

// ---- Events

// Otherwise bar 1 may be an old one, and bar 0 may lack its last ticks.
bool IsChartCurrent()
  {
   return TerminalInfoInteger(TERMINAL_CONNECTED) != 0 && SeriesInfoInteger(_Symbol, _Period, SERIES_SYNCHRONIZED) != 0;
  }

int OnInit()
  {
   if(MagicNumber <= 0)
     {
      Say("MagicNumber must be above 0, which marks trades made by hand.");
      return INIT_PARAMETERS_INCORRECT;
     }
   if(BarsToWrite > 0 && MQLInfoInteger(MQL_TESTER) == 0)
      EventSetTimer(1);
   return INIT_SUCCEEDED;
  }

void OnDeinit(const int reason)
  {
   EventKillTimer();
   Comment("");
  }

void OnTimer()
  {
   if(IsChartCurrent())
      KeepBarsWritten();
  }

void OnTick()
  {
   MqlTick tick;
   if(TimeTradeServer() < (datetime)GlobalVariableGet(PauseName()) || !SymbolInfoTick(_Symbol, tick))
      return;
   if(MQLInfoInteger(MQL_TESTER) == 0)
     {
      if(!AllowRealAccount && AccountInfoInteger(ACCOUNT_TRADE_MODE) != ACCOUNT_TRADE_MODE_DEMO)
        {
         Say("Doing nothing: this is not a demo account. See AllowRealAccount.");
         return;
        }
      if(!IsChartCurrent())
         return;
     }
   int latest = AwaitRow(iTime(_Symbol, _Period, 1)); // bar 0 is unfinished
   if(latest < 0 || IsOwnOrderWaiting())
      return;
   if(IsSymbolShared())
      Say("Doing nothing: another program or the trader holds " + _Symbol + " on this netting account.");
   else
      Follow(rows[latest], tick);
  }
