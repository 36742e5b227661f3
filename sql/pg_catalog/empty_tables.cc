// What clients look for, and this database has none of.
#include "sql/pg_catalog/definitions.h"

namespace colonnade::sql::pg_catalog {
namespace {

constexpr TableDefinition kTables[] = {
    {2602, "pg_amop",
     "oid oid, amopfamily oid, amoplefttype oid, amoprighttype oid, amopstrategy int2, "
     "amoppurpose char, amopopr oid, amopmethod oid, amopsortfamily oid"},
    {2603, "pg_amproc",
     "oid oid, amprocfamily oid, amproclefttype oid, amprocrighttype oid, amprocnum int2, "
     "amproc regproc"},
    {12081, "pg_available_extensions",
     "name name, default_version text, installed_version text, comment text"},
    {2605, "pg_cast",
     "oid oid, castsource oid, casttarget oid, castfunc oid, castcontext char, castmethod char"},
    {2607, "pg_conversion",
     "oid oid, conname name, connamespace oid, conowner oid, conforencoding int4, "
     "contoencoding int4, conproc regproc, condefault bool"},
    {2964, "pg_db_role_setting", "setdatabase oid, setrole oid, setconfig text[]"},
    {3501, "pg_enum", "oid oid, enumtypid oid, enumsortorder float4, enumlabel name"},
    {3466, "pg_event_trigger",
     "oid oid, evtname name, evtevent name, evtowner oid, evtfoid oid, evtenabled char, "
     "evttags text[]"},
    {3079, "pg_extension",
     "oid oid, extname name, extowner oid, extnamespace oid, extrelocatable bool, "
     "extversion text, extconfig oid[], extcondition text[]"},
    {2328, "pg_foreign_data_wrapper",
     "oid oid, fdwname name, fdwowner oid, fdwhandler oid, fdwvalidator oid, fdwacl text[], "
     "fdwoptions text[]"},
    {1417, "pg_foreign_server",
     "oid oid, srvname name, srvowner oid, srvfdw oid, srvtype text, srvversion text, "
     "srvacl text[], srvoptions text[]"},
    {3118, "pg_foreign_table", "ftrelid oid, ftserver oid, ftoptions text[]"},
    {2611, "pg_inherits", "inhrelid oid, inhparent oid, inhseqno int4, inhdetachpending bool"},
    {3394, "pg_init_privs",
     "objoid oid, classoid oid, objsubid int4, privtype char, initprivs text[]"},
    {2995, "pg_largeobject_metadata", "oid oid, lomowner oid, lomacl text[]"},
    {12038, "pg_matviews",
     "schemaname name, matviewname name, matviewowner name, tablespace name, hasindexes bool, "
     "ispopulated bool, definition text"},
    {2616, "pg_opclass",
     "oid oid, opcmethod oid, opcname name, opcnamespace oid, opcowner oid, opcfamily oid, "
     "opcintype oid, opcdefault bool, opckeytype oid"},
    {2617, "pg_operator",
     "oid oid, oprname name, oprnamespace oid, oprowner oid, oprkind char, oprcanmerge bool, "
     "oprcanhash bool, oprleft oid, oprright oid, oprresult oid, oprcom oid, oprnegate oid, "
     "oprcode regproc, oprrest regproc, oprjoin regproc"},
    {2753, "pg_opfamily", "oid oid, opfmethod oid, opfname name, opfnamespace oid, opfowner oid"},
    {3350, "pg_partitioned_table",
     "partrelid oid, partstrat char, partnatts int2, partdefid oid, partattrs int2vector, "
     "partclass oidvector, partcollation oidvector, partexprs text"},
    {3256, "pg_policy",
     "oid oid, polname name, polrelid oid, polcmd char, polpermissive bool, polroles oid[], "
     "polqual text, polwithcheck text"},
    {12090, "pg_prepared_xacts",
     "transaction oid, gid text, prepared timestamptz, owner name, database name"},
    {6104, "pg_publication",
     "oid oid, pubname name, pubowner oid, puballtables bool, pubinsert bool, pubupdate bool, "
     "pubdelete bool, pubtruncate bool, pubviaroot bool"},
    {6237, "pg_publication_namespace", "oid oid, pnpubid oid, pnnspid oid"},
    {6106, "pg_publication_rel",
     "oid oid, prpubid oid, prrelid oid, prqual text, prattrs int2vector"},
    {3541, "pg_range",
     "rngtypid oid, rngsubtype oid, rngmultitypid oid, rngcollation oid, rngsubopc oid, "
     "rngcanonical regproc, rngsubdiff regproc"},
    {2618, "pg_rewrite",
     "oid oid, rulename name, ev_class oid, ev_type char, ev_enabled char, is_instead bool, "
     "ev_qual text, ev_action text"},
    {12099, "pg_seclabels",
     "objoid oid, classoid oid, objsubid int4, objtype text, objnamespace oid, objname text, "
     "provider text, label text"},
    {3592, "pg_shseclabel", "objoid oid, classoid oid, provider text, label text"},
    {3381, "pg_statistic_ext",
     "oid oid, stxrelid oid, stxname name, stxnamespace oid, stxowner oid, stxstattarget int4, "
     "stxkeys int2vector, stxkind char[], stxexprs text"},
    {6100, "pg_subscription",
     "oid oid, subdbid oid, subskiplsn text, subname name, subowner oid, subenabled bool, "
     "subbinary bool, substream bool, subtwophasestate char, subdisableonerr bool, "
     "subconninfo text, subslotname name, subsynccommit text, subpublications text[]"},
    {3576, "pg_transform",
     "oid oid, trftype oid, trflang oid, trffromsql regproc, trftosql regproc"},
    {2620, "pg_trigger",
     "oid oid, tgrelid oid, tgparentid oid, tgname name, tgfoid oid, tgtype int2, "
     "tgenabled char, tgisinternal bool, tgconstrrelid oid, tgconstrindid oid, "
     "tgconstraint oid, tgdeferrable bool, tginitdeferred bool, tgnargs int2, "
     "tgattr int2vector, tgargs bytea, tgqual text, tgoldtable name, tgnewtable name"},
    {3602, "pg_ts_config", "oid oid, cfgname name, cfgnamespace oid, cfgowner oid, cfgparser oid"},
    {3600, "pg_ts_dict",
     "oid oid, dictname name, dictnamespace oid, dictowner oid, dicttemplate oid, "
     "dictinitoption text"},
    {3601, "pg_ts_parser",
     "oid oid, prsname name, prsnamespace oid, prsstart regproc, prstoken regproc, "
     "prsend regproc, prsheadline regproc, prslextype regproc"},
    {3764, "pg_ts_template",
     "oid oid, tmplname name, tmplnamespace oid, tmplinit regproc, tmpllexize regproc"},
};

}  // namespace

std::span<const TableDefinition> EmptyTables() { return kTables; }

}  // namespace colonnade::sql::pg_catalog
